// The report of a tuning: the recording beside the twin, and the predictions beside a PID's and a thermostat's.

import { el } from "./dom.js";
import { duration, extent, number, reading } from "./numbers.js";
import { Plot } from "./plot.js";

const CONTROLLERS = { thermostat: "thermostat", "autotuned PID": "pid", network: "network" }; // in the order of drawing

const points = (times, values) => times.map((time, at) => [time, time === null ? null : values[at]]);

/** A plot and its scale, as two cells of a figure. A curve is [its class, its points]. */
function chart(label, end, curves, markAt) {
  const plot = new Plot(label);
  const [low, high] = extent(curves.flatMap(([, each]) => each.map(([, y]) => y)));
  const margin = 0.05 * (high - low || 1);
  [plot.x, plot.y] = [
    [0, end],
    [low - margin, high + margin],
  ];
  if (markAt) plot.line("change")(plot.y.map((y) => [markAt, y]));
  for (const [kind, each] of curves) plot.line(kind)(each);
  return [el("div.scale.upright", el("span", number(high)), el("span", number(low))), plot.node];
}

/** `strips` are [name, curves], drawn low beneath the main chart. */
function figure(heading, keys, end, curves, strips, markAt) {
  const legend = keys.map(([text, kind]) => el(`span.key.${kind}`, text));
  return el(
    "figure",
    el("figcaption", el("h3", heading), el("span.legend", legend)),
    chart(heading, end, curves, markAt),
    strips.map(([name, each]) => [el("span.hint", name), chart(`${heading}: ${name}`, end, each)]),
    el("div.scale.times", el("span", "0"), el("span", duration(end))),
  );
}

function recordingFigure({ recording: { times, recorded, twin, sources } }, held) {
  const curves = Object.entries({ recorded, twin }).map(([kind, values]) => [kind, points(times, values)]);
  const strips = Object.entries(sources).map(([name, values]) => [name, [["output", points(times, values)]]]);
  const keys = curves.map(([kind]) => [kind, kind]);
  return figure(`Recorded ${held}`, keys, extent(times)[1], curves, strips);
}

function predictionFigure({ predictions, trial, with: outputs }, held) {
  const keys = Object.entries(CONTROLLERS).filter(([name]) => name in predictions);
  const curves = (valuesOf) =>
    keys.map(([name, kind]) => [kind, points(predictions[name].times, valuesOf(predictions[name]))]);
  const end = extent(predictions.network.times)[1];
  const setPoint = ["wanted", points([0, end], [trial.target, trial.target])];
  const strips = outputs.map((name) => [name, curves((run) => run.outputs[name])]);
  return figure(`Predicted ${held}`, keys, end, [setPoint, ...curves((run) => run.held)], strips, trial.load_at);
}

function scores(goal) {
  const amount = (value) => reading(value, goal);
  const rows = [
    ["Overshoot", "overshoot", amount],
    ["Settles in", "settling_time", (seconds) => (seconds === null ? "never" : duration(seconds))],
    ["Mean error", "mean_error", amount],
    ["Worst error after the load", "load_error", amount],
    ["Switches an hour", "switches_an_hour", (count) => number(count, 0)],
    ["Travel an hour, in ranges", "travel_an_hour", number],
  ];
  const runs = Object.entries(goal.predictions);
  const heads = runs.map(([name]) => el("th", { scope: "col" }, name));
  const line = ([label, key, words]) =>
    el(
      "tr",
      el("th", { scope: "row" }, label),
      runs.map(([, run]) => el("td", words(run[key]))),
    );
  return el("table", { "aria-label": "Predictions" }, el("tr", el("td"), heads), rows.map(line));
}

function goalView(goal) {
  const { fit, trial, notes, cutoff } = goal;
  const amount = (value) => reading(value, goal);
  const held = goal.unit ? `${goal.hold} (${goal.unit})` : goal.hold;
  const remarks = [
    `The twin is off by ${amount(fit.error)} (RMS), and by ${amount(fit.held_out_error)} on rows it was not fitted on.`,
    `The predictions are for a step from ${amount(trial.start)} to ${amount(trial.target)}, with a change of load at the` +
      " upright line. They are made on the twin, so expect the real plant to do somewhat worse.",
  ].map((text) => el("p.hint", text));
  const noted = notes.map((note) => el("li", note));
  return [
    el("h3", goal.title),
    el("div.pair", recordingFigure(goal, held), predictionFigure(goal, held)),
    el("div.pair", el("div.remarks", remarks, noted.length && el("ul", { "aria-label": "Take note" }, noted)), scores(goal)),
    cutoff &&
      el(
        "details",
        el("summary", "A cut-off for a probe that has fallen out"),
        el("p.hint", "Add this to the end of the config, and restart. It also trips at a set-point that is out of reach."),
        el("pre", cutoff),
      ),
  ];
}

export const reportView = ({ figures, report }) => [
  figures.goals.map(goalView),
  el("details", el("summary", "The whole report"), el("pre", report)),
];
