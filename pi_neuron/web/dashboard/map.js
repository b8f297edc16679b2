// What the network proposes for one output over one or two inputs, with a dot where the inputs are now.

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
  );

  const isFlat = () => across.value === up.value;
  let asked;
  const refresh = coalesced(async () => {
    if (!app.neurons) return;
    const [name, x, y, flat] = [output.value, across.value, up.value, isFlat()];
    const [xs, ys] = [x, y].map((input) =>
      inputPart(app, input).switched ? AROUND_A_SWITCH : likelyRange(app, input),
    );
    const query = {
      output: name,
      x,
      x_from: xs[0],
      x_to: xs[1],
      size: SIZE,
      ...(!flat && { y, y_from: ys[0], y_to: ys[1] }),
    };
    const subject = JSON.stringify([
      query,
      app.digest,
      app.neurons.inputs.filter((_, at) => ![x, y].includes(inputs[at])),
    ]);
    if (subject === asked) return;
    const { values } = (await get("map", query).catch(ignoreOutage)) ?? {};
    if (!values) return;
    asked = subject;
    const span = extent([...values.flat(), ...(app.config.outputs[name].range ?? [])]);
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
  });

  function showPlace({ outputs }) {
    dot(inputValue(app, across.value), isFlat() ? outputs[output.value].network : inputValue(app, up.value));
    plot.node.classList.toggle("old", !app.neurons);
  }
  return { refresh, showPlace, isBlank: () => !asked };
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
  app.on("state", (state) => view?.showPlace(state));
}
