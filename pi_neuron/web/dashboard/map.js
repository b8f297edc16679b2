// What the network proposes for one output over one or two inputs, with a dot where the inputs are now.
// After a change that broke a requirement, it shows the slice through the readings that break it, and marks them.

import { coalesced, get, ignoreOutage } from "./api.js";
import { byId, choice, el, fill, setText, title, watchVisibility } from "./dom.js";
import { inputPart, inputValue, likelyRange, names } from "./model.js";
import { extent, number, reading, share } from "./numbers.js";
import { Plot } from "./plot.js";
import { paint, RISING } from "./raster.js";

const SIZE = 64;
const AROUND_A_SWITCH = [-0.2, 1.2];

function build(app, panel) {
  const [inputs, outputs] = [names(app.model.inputs), names(app.model.outputs)];
  const picker = (label, options) =>
    choice(
      label,
      options.map((name) => [name, name]),
      () => refresh(),
    );
  const [output, across, up] = [
    picker("Output of the map", outputs),
    picker("Input across", inputs),
    picker("Input upwards", inputs),
  ];
  up.selectedIndex = Math.min(1, inputs.length - 1);
  const [plot, canvas, ramp] = [new Plot("Response map"), el("canvas"), el("canvas.ramp")];
  const [area, line, dot] = [plot.area("output"), plot.line("output"), plot.dot()];
  const [left, right, top, bottom, least, most, acrossName, upName] = Array.from({ length: 8 }, () => el("span"));
  const [breach, note] = [plot.dot(), el("p.hint", { role: "status" })];
  plot.node.lastChild.classList.add("breach");
  const key = el("span.legend", least, ramp, most);
  paint(ramp, 32, 1, RISING, (x) => x / 31);
  plot.node.prepend(canvas);
  fill(
    panel,
    title("Response", key),
    el("div.row", output, el("span.hint", "over"), across, inputs.length > 1 && [el("span.hint", "and"), up]),
    el(
      "div.map",
      el("div.scale.upright", top, upName, bottom),
      plot.node,
      el("span"),
      el("div.scale", left, acrossName, right),
    ),
    note,
  );

  const isFlat = () => across.value === up.value;
  let asked;
  let isPresentSlice = true;

  /** Turns the map to the output and the inputs that the broken requirement names. */
  function aim() {
    const { when, then } = app.refusal?.inputs ? app.config.requirements[app.refusal.requirement] : {};
    const words = `${when ?? ""} ${then ?? ""}`.split(/[^\p{L}\p{N}_]+/u);
    const named = [...new Set(words)].filter((word) => inputs.includes(word));
    output.value = words.findLast((word) => outputs.includes(word)) ?? output.value;
    if (named.length) [across.value, up.value] = [...new Set([...named, across.value, up.value, ...inputs]), named[0]];
    refresh();
  }

  /** An axis's ends, widened to hold the marked reading. */
  function rangeOf(input, marked) {
    if (inputPart(app, input).switched) return AROUND_A_SWITCH;
    return extent([...likelyRange(app, input), marked[input]]);
  }

  const refresh = coalesced(async () => {
    if (!app.neurons) return;
    const [name, x, y, flat] = [output.value, across.value, up.value, isFlat()];
    const marked = app.refusal?.inputs ?? {};
    const proposed = app.refusal?.outputs?.[name];
    const pinned = Object.entries(marked).filter(([input]) => inputs.includes(input) && ![x, y].includes(input));
    const [xs, ys] = [x, y].map((input) => rangeOf(input, marked));
    const query = {
      output: name,
      x,
      x_from: xs[0],
      x_to: xs[1],
      size: SIZE,
      ...(!flat && { y, y_from: ys[0], y_to: ys[1] }),
      ...(pinned.length && { at: JSON.stringify(Object.fromEntries(pinned)) }),
    };
    const subject = JSON.stringify([
      query,
      marked,
      app.digest,
      app.neurons.inputs.filter((_, at) => ![x, y, ...Object.keys(marked)].includes(inputs[at])),
    ]);
    if (subject === asked) return;
    const { values } = (await get("map", query).catch(ignoreOutage)) ?? {};
    if (!values) return;
    asked = subject;
    const span = extent([...values.flat(), ...(app.config.outputs[name].range ?? []), flat ? proposed : null]);
    [plot.x, plot.y, canvas.hidden, key.hidden] = [xs, flat ? span : ys, flat, flat];
    const points = flat ? values[0].map((value, at) => [xs[0] + ((xs[1] - xs[0]) * at) / (SIZE - 1), value]) : [];
    line(points);
    area(points);
    if (!flat) paint(canvas, SIZE, SIZE, RISING, (column, row) => share(values[SIZE - 1 - row][column] ?? NaN, span));
    const label = (input, value) =>
      reading(inputPart(app, input).switched ? Math.abs(Math.round(value)) : value, inputPart(app, input));
    setText(acrossName, x);
    setText(upName, flat ? name : y);
    [left, right].forEach((node, end) => setText(node, label(x, xs[end])));
    [bottom, top].forEach((node, end) => setText(node, flat ? number(span[end]) : label(y, ys[end])));
    [least, most].forEach((node, end) => setText(node, number(span[end])));
    isPresentSlice = !pinned.length;
    const place = [marked[x], flat ? proposed : marked[y]];
    breach(...place);
    const slice = pinned.map(([input, value]) => `${input} = ${label(input, value)}`).join(", ");
    const words = [
      place.every(Number.isFinite) && "The red mark is where the refused change breaks the requirement.",
      app.refusal?.inputs && `The map is of the running model${slice && `, at ${slice}`}.`,
    ];
    setText(note, words.filter(Boolean).join(" "));
  });

  function showPlace({ outputs }) {
    const height = isFlat() ? outputs[output.value].network : inputValue(app, up.value);
    dot(isPresentSlice ? inputValue(app, across.value) : null, height);
    plot.node.classList.toggle("old", !app.neurons);
  }
  return { aim, refresh, showPlace, isBlank: () => !asked };
}

export function mountMap(app) {
  const panel = byId("map");
  const isVisible = watchVisibility(panel);
  let view, builtFor;
  app.on("model", () => {
    panel.hidden = !app.model;
    const subject = app.model && JSON.stringify([names(app.model.inputs), names(app.model.outputs)]);
    if (subject !== builtFor) [view, builtFor] = [app.model && build(app, panel), subject];
  });
  app.every(0.45, () => view && (isVisible() || view.isBlank()) && view.refresh());
  app.on("refusal", () => view?.aim());
  app.on("state", (state) => view?.showPlace(state));
}
