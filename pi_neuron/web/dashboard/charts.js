// A strip chart for each input and output, over a minute or up to a week. A set-point is drawn with what it holds.

import { coalesced, ignoreOutage } from "./api.js";
import { segments } from "./controls.js";
import { byId, el, fill, setText, title, watchVisibility } from "./dom.js";
import { fetchStretch, History, KEPT } from "./history.js";
import { duration, extent, number, reading } from "./numbers.js";
import { Plot } from "./plot.js";

const SPANS = [
  [60, "1 min"],
  [KEPT, "10 min"],
  [3600, "Hour"],
  [86_400, "Day"],
  [604_800, "Week"],
];
const REFRESH = 30_000; // milliseconds after which a long stretch is fetched again
const NOTHING = { times: [], points: () => [], changes: [] };

const dated = (time) =>
  new Date(time * 1000).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const stepped = (points) => points.flatMap((point, at) => (at ? [[point[0], points[at - 1][1]], point] : [point]));

const goalFor = (config, name) => config.goals.find((goal) => goal.hold === name);

function strip(app, name, part, kind) {
  const setPoint = kind === "input" ? goalFor(app.config, name)?.at : undefined; // an input's name, or a number
  const plot = new Plot(`History of ${name}`);
  const [area, wanted, line, marks] = [plot.area(kind), plot.line("wanted"), plot.line(kind), plot.line("change")];
  const target = plot.line("target");
  const [value, aim, top, bottom] = [el("div.hint"), el("div.hint.aim"), el("span"), el("span")];
  const node = el(
    setPoint == null ? "div.strip" : "div.strip.held",
    el("div", el("div.source", name), value, aim),
    plot.node,
    el("div.scale.upright", top, bottom),
  );
  const isVisible = watchVisibility(node);
  function draw(history, from, to) {
    if (!isVisible() && top.textContent) return;
    const isNamed = typeof setPoint === "string";
    const aims = isNamed ? history.points(setPoint, from) : [from, to].map((time) => [time, setPoint]);
    const points = history.points(name, from);
    const proposals = kind === "output" ? history.points(`${name}.network`, from) : [];
    const fixed = kind === "output" || part.switched ? (part.range ?? []) : [];
    const [low, high] = extent([...fixed, ...[...points, ...aims].map(([, y]) => y)]);
    const margin = 0.08 * (high - low || 1);
    [plot.x, plot.y] = [
      [from, to],
      [low - margin, high + margin],
    ];
    const drawn = part.switched ? stepped(points) : points;
    line(drawn);
    area(drawn);
    target(stepped(aims));
    if (setPoint != null)
      setText(aim, isNamed ? `${setPoint} ${number(app.state.inputs[setPoint].value)}` : `at ${number(setPoint)}`);
    wanted(part.switched ? stepped(proposals) : proposals);
    const times = history.changes.map((change) => change.time).filter((time) => time >= from);
    marks(times.flatMap((time) => [[time, plot.y[0]], [time, plot.y[1]], []]));
    setText(value, reading(app.state[`${kind}s`][name].value, part));
    setText(top, number(high));
    setText(bottom, high > low ? number(low) : "");
  }
  return { node, draw };
}

/** A note that says why the history is shorter than the time shown, or "" if it is not. */
function shortfall({ times }, from, to, records) {
  const begins = times.length ? `It begins ${dated(times[0])}.` : "There is none yet.";
  if (!records)
    return `Recording is off, so this is only what the daemon has in memory. ${begins} To keep more, and across restarts, set record = true under [history] in the config.`;
  return times[0] < from + 0.02 * (to - from) ? "" : `The recording is shorter than this. ${begins}`;
}

export function mountCharts(app) {
  const { config } = app;
  const [history, setPoints] = [new History(config), config.goals.map((goal) => goal.at)];
  const strips = ["input", "output"].flatMap((kind) =>
    Object.entries(config[`${kind}s`])
      .filter(([name]) => !setPoints.includes(name) || goalFor(config, name))
      .map(([name, part]) => strip(app, name, part, kind)),
  );
  const [start, middle, note] = [el("span"), el("span"), el("p.hint", { role: "status" })];
  const marksKey = el("span.key.change", "weights changed");
  let [seconds, stretch, fetchedAt, drawnAt] = [60, null, 0, 0];

  const load = coalesced(async () => {
    const asked = seconds;
    if (asked <= KEPT) return;
    fetchedAt = performance.now();
    try {
      const fetched = await fetchStretch(asked);
      if (asked !== seconds) return;
      stretch = fetched;
      setText(note, shortfall(stretch, app.state.time - seconds, app.state.time, config.records));
      draw(app.state);
    } catch (error) {
      if (asked === seconds) setText(note, `The history could not be read. ${error.message} Trying again soon.`);
    }
  });
  const span = segments("Time shown", SPANS, (value) => {
    [seconds, stretch] = [value, value > KEPT ? NOTHING : null];
    span.show(seconds);
    marksKey.classList.toggle("unseen", Boolean(stretch));
    setText(note, stretch ? "Reading…" : "");
    if (app.state) draw(app.state);
    load();
  });

  function draw({ time }) {
    drawnAt = performance.now();
    // A history that is shorter than the chosen time is stretched to fill the width.
    const shown = stretch ? seconds : Math.min(seconds, Math.max(time - (history.times[0] ?? time), 3));
    setText(start, stretch ? dated(time - shown) : `${duration(shown)} ago`);
    setText(middle, stretch ? dated(time - shown / 2) : "");
    for (const each of strips) each.draw(stretch ?? history, time - shown, time);
  }

  span.show(seconds);
  const keys = [setPoints.length && el("span.key.target", "set-point"), el("span.key.wanted", "network wants"), marksKey];
  fill(
    byId("charts"),
    title("History", span.node, el("span.legend", keys)),
    el(
      "div.list.strips",
      strips.map((each) => each.node),
    ),
    el("div.strip", el("span"), el("div.scale", start, middle, el("span", "now"))),
    note,
  );

  const readChanges = coalesced(() => history.readChanges().catch(ignoreOutage));
  let [seen, again] = [null, 0];
  app.on("open", () => history.seed().catch(ignoreOutage));
  app.on("state", (state) => history.add(state));
  app.every(1, ({ version, digest }) => {
    // Twice, since a change may reach the history a moment after it reaches the state.
    if (seen !== (seen = `${version} ${digest}`)) again = 2;
    if (again-- > 0) readChanges();
  });
  app.every(0.18, (state) => {
    if (stretch && performance.now() > fetchedAt + REFRESH) load();
    if (!stretch || performance.now() > drawnAt + 1000) draw(state);
  });
}
