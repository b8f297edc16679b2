// A large network as two heat maps for each layer: its neurons' outputs, and its weights.

import { choice, el, fill, setText } from "./dom.js";
import { neuronName } from "./model.js";
import { clamp, counted, largest, number } from "./numbers.js";
import { ACTIVITY, paint, SIGNED } from "./raster.js";

const MOST_PIXELS = 256; // along a side; more weights than that are sampled
const MOST_LAYERS = 4; // shown at a time

/** The [column, row] under the pointer, in a canvas of so many. */
function cellAt(event, canvas, columns, rows) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const cell = (offset, size, cells) => clamp(Math.floor((offset / size) * cells), 0, cells - 1);
  return [cell(event.clientX - left, width, columns), cell(event.clientY - top, height, rows)];
}

function layerView(app, at) {
  const count = app.model.layers[at].biases.length;
  const columns = Math.ceil(Math.sqrt(count));
  const rows = Math.ceil(count / columns);
  const [outputs, weights] = [
    el("canvas"),
    el("canvas.weights", { role: "img", "aria-label": `Weights of layer ${at + 1}` }),
  ];
  const [marker, note] = [el("div.marker"), el("p.hint")];
  function neuronAt(event) {
    const [column, row] = cellAt(event, outputs, columns, rows);
    return Math.min(row * columns + column, count - 1);
  }
  const choose = (event) => app.select(at, neuronAt(event));
  outputs.addEventListener("pointermove", (event) => (outputs.title = neuronName(app.model, at, neuronAt(event))));
  weights.addEventListener("pointermove", (event) => {
    const matrix = app.model.layers[at].weights;
    const [from, to] = cellAt(event, weights, matrix[0].length, count);
    const ends = [neuronName(app.model, at - 1, from), neuronName(app.model, at, to)];
    weights.title = `${ends.join(" → ")}: ${number(matrix[to][from])}`;
  });
  const grid = el(
    "div.grid",
    { role: "button", "aria-label": `Layer ${at + 1}. Arrow keys choose a neuron.`, onclick: choose },
    outputs,
    marker,
  );
  return {
    node: el(
      "figure",
      el("figcaption", el("strong", `Layer ${at + 1}`), ` · ${counted(count, "neuron")}`),
      grid,
      note,
      weights,
    ),
    showWeights() {
      const matrix = app.model.layers[at].weights;
      const [most, fanIn] = [largest(matrix.map(largest)) || 1, matrix[0].length];
      const [width, height] = [Math.min(fanIn, MOST_PIXELS), Math.min(count, MOST_PIXELS)];
      paint(
        weights,
        width,
        height,
        SIGNED,
        (x, y) => 0.5 + matrix[Math.floor((y * count) / height)][Math.floor((x * fanIn) / width)] / most,
      );
    },
    showSelection(focus) {
      const { layer, index } = app.selected;
      marker.hidden = layer !== at;
      grid.tabIndex = layer === at ? 0 : -1;
      if (layer !== at) return;
      const percent = (part, whole) => `${(100 * part) / whole}%`;
      Object.assign(marker.style, {
        left: percent(index % columns, columns),
        top: percent(Math.floor(index / columns), rows),
        width: percent(1, columns),
        height: percent(1, rows),
      });
      if (focus) grid.focus();
    },
    showState() {
      const live = app.neurons?.layers?.[at];
      const most = 2 * Math.max(1, largest(live?.out ?? []));
      paint(outputs, columns, rows, ACTIVITY, (x, y) =>
        y * columns + x < count ? 0.5 + (live?.out[y * columns + x] ?? 0) / most : NaN,
      );
      setText(
        note,
        live ? `${live.saturated.filter(Boolean).length} saturated · weights below` : "No live values · weights below",
      );
    },
  };
}

/** Shows the layers around the selected one, and lists every layer and that layer's neurons by name. */
export function drawHeat(app) {
  const [maps, neuronPlace] = [el("div.heat"), el("span")];
  const layerPicker = choice(
    "Layer",
    app.model.layers.map((_, at) => [at, `Layer ${at + 1} of ${app.model.layers.length}`]),
    () => app.select(Number(layerPicker.value), 0),
  );
  let [layers, firstShown, listedFor] = [[], null, null];
  const showWeights = () => layers.forEach((layer) => layer.showWeights());
  const showState = () => layers.forEach((layer) => layer.showState());

  function showSelection(focus) {
    const { layer, index } = app.selected;
    const first = layer - (layer % MOST_LAYERS);
    if (firstShown !== (firstShown = first)) {
      layers = app.model.layers.slice(first, first + MOST_LAYERS).map((_, at) => layerView(app, first + at));
      fill(
        maps,
        layers.map((each) => each.node),
      );
      showWeights();
      showState();
    }
    if (listedFor !== (listedFor = layer)) {
      const neurons = app.model.layers[layer].biases.map((_, at) => [at, neuronName(app.model, layer, at)]);
      const pick = (event) => app.select(layer, Number(event.target.value));
      fill(neuronPlace, choice("Neuron of the layer", neurons, pick));
    }
    [layerPicker.value, neuronPlace.firstChild.value] = [layer, index];
    layers.forEach((each) => each.showSelection(focus));
  }
  return { node: el("div", el("div.row.pager", layerPicker, neuronPlace), maps), showWeights, showSelection, showState };
}
