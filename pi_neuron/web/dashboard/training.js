// The training job: start it, watch its loss fall, and try its result.

import { call, coalesced, get, ignoreOutage } from "./api.js";
import { button, choice, el, fill, setText } from "./dom.js";
import { differences } from "./model.js";
import { reporting } from "./notice.js";
import { counted, extent } from "./numbers.js";
import { Plot } from "./plot.js";
import { offerCandidate } from "./preview.js";

const SHAPES = [
  ["8", "8 hidden neurons"],
  ["", "no hidden layer"],
  ["2", "2 hidden neurons"],
  ["4", "4 hidden neurons"],
  ["16", "16 hidden neurons"],
  ["16 16", "two layers of 16"],
];
const FUNCTIONS = ["sigmoid", "tanh", "relu"];

function lossView() {
  const plot = new Plot("Loss, on a logarithmic scale");
  const lines = { training: plot.line("input"), held_out: plot.line("output") };
  const [top, bottom, steps] = [el("span"), el("span"), el("span")];
  const node = el(
    "div.map.loss",
    { hidden: true },
    el("div.scale.upright", top, bottom),
    plot.node,
    el("span"),
    el("div.scale", el("span", "loss"), steps),
  );
  function show(losses) {
    node.hidden = !losses.length;
    const series = Object.keys(lines).map((key) => losses.map((loss, at) => [at, Math.log10(loss[key] ?? NaN)]));
    [plot.x, plot.y] = [[0, losses.length - 1], extent(series.flat().map(([, y]) => y))];
    Object.values(lines).forEach((line, at) => line(series[at]));
    [bottom, top].forEach((label, end) => setText(label, (10 ** plot.y[end]).toExponential(0)));
    setText(steps, `step ${losses.at(-1)?.step}`);
  }
  return { node, show };
}

export function trainingView(app, isVisible) {
  const source = choice(
    "Train on",
    [
      ["examples", "on the examples"],
      ["history", "on recent history"],
    ],
    () => enable(),
  );
  const [shape, activation] = [
    choice("Hidden layers", SHAPES),
    choice(
      "Hidden function",
      FUNCTIONS.map((name) => [name, name]),
    ),
  ];
  const [progress, status, report, place, loss] = [
    el("progress", { "aria-label": "Training" }),
    el("p", { role: "status" }),
    el("pre"),
    el("div.candidate"),
    lossView(),
  ];
  let [job, examples, offered, isRunning] = [{ status: "idle" }, 0, null, false];

  const poll = coalesced(() => get("training").then(show, ignoreOutage));
  const lesson = () => ({
    source: source.value,
    hidden: shape.value.split(" ").filter(Boolean).map(Number),
    activation: activation.value,
  });
  const train = button(
    "Train",
    reporting(() => call("POST", "training", { body: lesson() }).then(show)),
    "primary",
  );
  const cancel = button(
    "Cancel",
    reporting(() => call("DELETE", "training").then(show)),
  );

  function resultInWords() {
    if (!isRunning) return "Trained. The result does not run unless you try it.";
    return app.state.trial ? "Trained. The result is on trial." : `Trained, and kept as version ${app.state.version}.`;
  }

  function compare() {
    isRunning = Boolean(job.candidate && app.model && differences(app.model, job.candidate).next().done);
  }

  function enable() {
    const running = job.status === "running";
    cancel.hidden = progress.hidden = !running;
    train.disabled = running || (source.value === "examples" && examples < 2);
    const words = {
      idle: train.disabled ? "Add two or more examples, then train." : "",
      running: `Training on ${counted(job.rows ?? 0, "row")}…`,
      done: resultInWords(),
      failed: `Training failed: ${job.error}`,
      cancelled: "Cancelled.",
    };
    setText(status, words[job.status]);
    status.className = job.status === "failed" ? "bad" : "hint";
  }

  function show(now) {
    job = now;
    compare();
    enable();
    progress.value = job.progress;
    loss.show(job.losses);
    setText(report, job.report ?? "");
    if (offered === (offered = JSON.stringify(job.candidate))) return;
    if (job.candidate) offerCandidate(app, place, "the result", job.candidate);
    else fill(place);
  }

  enable();
  app.on("model", compare);
  app.on("state", enable);
  app.on("open", poll);
  app.every(0.18, () => job.status === "running" && poll());
  app.every(5, () => isVisible() && poll());
  return {
    node: el(
      "div.training",
      el("div.row", train, source, shape, activation, cancel),
      progress,
      status,
      loss.node,
      report,
      place,
    ),
    setExampleCount(count) {
      examples = count;
      enable();
    },
  };
}
