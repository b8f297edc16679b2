// A small network as a graph: inputs on the left, pins on the right.

import { setAttributes, setLevel, setText, svg } from "./dom.js";
import { inputPart, inputValue, memoryInWords, names, neuronName, port, sizes } from "./model.js";
import { clamp, largest, number, reading, share } from "./numbers.js";

const MOST_ANIMATED = 120;

const cut = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** A box with a name and a value. `x` is its left edge. `memory` is the port of an input that is one. */
function terminal(name, part, x, y, { width, height }, memory) {
  const value = svg("text.value", { x: 10, y: height > 44 ? 15 : 13 });
  const origin = memory ? "memory" : part.pins.length ? `GPIO ${part.pins.join("·")}` : "";
  const pin = width > 100 ? origin : "";
  const room = Math.floor((width - 16 - pin.length * 5.5) / 7);
  const shownPin = room >= (memory ? name.length : Math.min(name.length, 6)) ? pin : "";
  const node = svg(
    memory ? "g.terminal.memory" : "g.terminal",
    { transform: `translate(${x} ${y})` },
    svg("title", memory ? `${name}: ${memoryInWords(memory)}` : name),
    svg("rect.body", { y: -height / 2, width, height, rx: 10 }),
    svg("rect.lit", { y: -height / 2, width, height, rx: 10 }),
    svg("text.name", { x: 10, y: height > 44 ? -7 : -4 }, cut(name, shownPin ? room : Math.floor((width - 16) / 7))),
    shownPin && svg("text.pin", { x: width - 8, y: height > 44 ? -7 : -4 }, shownPin),
    value,
  );
  return {
    node,
    show(now, faulted, level) {
      setText(value, faulted ? "fault" : reading(now, part));
      node.classList.toggle("faulted", faulted);
      setLevel(node, faulted ? 0 : level);
    },
  };
}

export function drawGraph(app, width) {
  const { config } = app;
  const shape = sizes(app.model);
  const [inputNames, outputNames] = [names(app.model.inputs), names(app.model.outputs)];
  const [narrow, tallest] = [width < 560, Math.max(...shape)];
  const box = { width: narrow ? 74 : 136, height: narrow || tallest > 6 ? 40 : 52 };
  const ends = Math.max(shape[0], shape.at(-1));
  const height = Math.max(
    narrow ? Math.min(80 + 50 * tallest, 230) : Math.min(130 + 65 * tallest, 340),
    tallest * 36,
    ends * (box.height + 6),
  );
  const radius = clamp(height / tallest / 2 - 5, 13, narrow ? 18 : 27);
  const [first, last] = [
    box.width,
    shape.length === 2 ? 0.56 * width : width - box.width - radius - (narrow ? 12 : 56),
  ];
  const place = (column, index) => [
    first + ((last - first) * column) / (shape.length - 1),
    height / 2 + (index - (shape[column] - 1) / 2) * Math.min(height / shape[column], 124),
  ];

  const edges = app.model.layers.flatMap(({ weights }, layer) =>
    weights.flatMap((row, to) =>
      row.map((_, from) => {
        const [[x0, y0], [x1, y1]] = [place(layer, from), place(layer + 1, to)];
        const d = `M${x0} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}`;
        return { layer, from, to, node: svg("g.edge", svg("path.wire", { d }), svg("path.flow", { d })) };
      }),
    ),
  );
  const cells = app.model.layers.flatMap(({ biases }, layer) =>
    biases.map((_, index) => {
      const value = svg("text", { y: radius > 20 ? 4.5 : 3.5, "font-size": radius > 20 ? 13 : 10 });
      const name = neuronName(app.model, layer, index);
      const node = svg(
        "g.cell",
        {
          transform: `translate(${place(layer + 1, index)})`,
          role: "button",
          "aria-label": `Neuron ${name}`,
          onclick: () => app.select(layer, index),
        },
        svg("title", name),
        svg("circle.glow", { r: radius + 2 }),
        svg("circle.body", { r: radius }),
        svg("circle.lit", { r: radius }),
        svg("circle.rim", { r: radius }),
        svg("circle.chosen", { r: radius + 4.5 }),
        value,
      );
      return { layer, index, node, value };
    }),
  );
  const parts = inputNames.map((name) => inputPart(app, name));
  const inputs = app.model.inputs
    .map(port)
    .map((input, at) => terminal(input.name, parts[at], 1, place(0, at)[1], box, input.of && input));
  const heights = outputNames.map((_, at) => place(shape.length - 1, at)[1]);
  const outputs = outputNames.map((name, at) =>
    terminal(name, config.outputs[name], width - box.width - 1, heights[at], box),
  );
  const leads = heights.map((y) => svg("path.lead", { d: `M${last} ${y}H${width - box.width}` }));
  const node = svg(
    edges.length > MOST_ANIMATED ? "svg.graph" : "svg.graph.flowing",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Neurons. Arrow keys choose one." },
    edges.map((edge) => edge.node),
    leads,
    [...inputs, ...outputs, ...cells].map((part) => part.node),
  );

  return {
    node,
    showWeights() {
      const heaviest = app.model.layers.map((layer) => largest(layer.weights.flat()) || 1);
      for (const edge of edges) {
        const weight = app.model.layers[edge.layer].weights[edge.to][edge.from];
        edge.size = (Math.abs(weight) / heaviest[edge.layer]) ** 0.7;
        edge.node.classList.toggle("negative", weight < 0);
        edge.node.style.setProperty("--width", `${(0.8 + (narrow ? 3.5 : 5) * edge.size).toFixed(1)}px`);
      }
    },
    showSelection(focus) {
      for (const cell of cells) {
        const chosen = cell.layer === app.selected.layer && cell.index === app.selected.index;
        setAttributes(cell.node, { "aria-pressed": String(chosen), tabindex: chosen ? 0 : -1 });
        if (chosen && focus) cell.node.focus();
      }
    },
    showState() {
      const { state, neurons } = app;
      const signals = neurons?.layers && [neurons.scaled, ...neurons.layers.map((layer) => layer.out)];
      const levels = signals?.map((values) => {
        const most = Math.max(1, largest(values));
        return values.map((value) => Math.abs(value) / most);
      });
      for (const { layer, from, size, node } of edges)
        setLevel(node, levels ? Math.sqrt(size * levels[layer][from]) : 0);
      for (const { layer, index, node, value } of cells) {
        const [out, level] = [signals?.[layer + 1][index], levels?.[layer + 1][index] ?? 0];
        setText(value, number(out, Math.abs(out) >= 9.9 ? 0 : radius > 16 ? 2 : 1));
        setLevel(node, level);
        node.classList.toggle("below", out < 0);
        node.classList.toggle("bright", level > 0.55);
        node.classList.toggle("saturated", Boolean(neurons?.layers?.[layer].saturated[index]));
      }
      inputNames.forEach((name, at) => {
        const value = inputValue(app, name);
        inputs[at].show(value, state.inputs[name]?.ok === false, parts[at].switched ? value : 0);
      });
      outputNames.forEach((name, at) => {
        const [{ value, reason }, { range }] = [state.outputs[name], config.outputs[name]];
        const level = share(Math.abs(value), [0, largest(range ?? [1])]);
        outputs[at].show(value, false, level);
        setLevel(leads[at], level);
        leads[at].classList.toggle("held", reason !== "network");
      });
    },
  };
}
