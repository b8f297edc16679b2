// The network panel: a graph where there is room for one, else heat maps. Arrow keys move the selection.

import { byId, el, fill, setText } from "./dom.js";
import { memoryInWords, port, sizes } from "./model.js";
import { drawGraph } from "./network_graph.js";
import { drawHeat } from "./network_heat.js";
import { clamp, counted } from "./numbers.js";

const MOST_IN_A_LAYER = 16;
const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  PageUp: [0, -16],
  PageDown: [0, 16],
};

function memoryKey(model) {
  const memories = model.inputs.map(port).filter(({ of }) => of);
  const entry = (memory) => el("li", el("strong", memory.name), ` remembers ${memoryInWords(memory)}`);
  return memories.length && el("ul.memories.hint", { "aria-label": "Memory inputs" }, memories.map(entry));
}

export function mountNetwork(app) {
  const picture = byId("picture");
  let view, drawnFor;

  function draw() {
    const { model } = app;
    const width = picture.clientWidth;
    if (!model) {
      view = drawnFor = null;
      setText(byId("shape"), "");
      return fill(picture, el("p.empty", "No model runs, so the outputs rest at their safe values."));
    }
    const shape = sizes(model);
    const layout = JSON.stringify([shape, model.inputs, model.outputs, width]);
    if (layout !== drawnFor) {
      const focused = picture.contains(document.activeElement);
      const fits = Math.max(...shape) <= MOST_IN_A_LAYER && width - 180 >= 50 * model.layers.length;
      [view, drawnFor] = [fits ? drawGraph(app, width) : drawHeat(app), layout];
      fill(picture, view.node, memoryKey(model));
      view.showSelection(focused);
      const parameters = shape.slice(1).reduce((sum, size, at) => sum + size * (shape[at] + 1), 0);
      setText(byId("shape"), `${shape.join("–")} · ${counted(parameters, "parameter")}`);
    }
    view.showWeights();
    view.showState();
  }

  picture.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS) || event.altKey || event.metaKey || !event.target.closest("[role=button]")) return;
    event.preventDefault();
    const [[across, down], { layers }] = [ARROWS[event.key], app.model];
    const layer = clamp(app.selected.layer + across, 0, layers.length - 1);
    app.select(layer, clamp(app.selected.index + down, 0, layers[layer].biases.length - 1));
  });
  // On a phone, the neuron's panel may be out of sight.
  picture.addEventListener("click", (event) => {
    if (event.target.closest("[role=button]") && byId("neuron").getBoundingClientRect().top > innerHeight - 120)
      byId("neuron").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  app.on("model", draw);
  app.on("select", () => view.showSelection(document.activeElement.matches("#picture [role=button]")));
  app.on("state", (state) => (view ? view.showState() : !state.digest && !picture.firstChild && draw()));
  new ResizeObserver(() => view && requestAnimationFrame(draw)).observe(picture);
}
