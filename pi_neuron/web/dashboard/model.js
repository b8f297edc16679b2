// Reading a model document.

import { duration, extent, number } from "./numbers.js";

export const port = (entry) => ({ offset: 0, scale: 1, ...(typeof entry === "string" ? { name: entry } : entry) });
export const names = (entries) => entries.map((entry) => port(entry).name);
export const sizes = (model) => [model.inputs.length, ...model.layers.map((layer) => layer.biases.length)];

/** A neuron's function, as {name, parameter}. */
export function activationOf(layer, index) {
  const entry = Array.isArray(layer.activation) ? layer.activation[index] : layer.activation;
  return typeof entry === "string" ? { name: entry } : { name: entry.name, parameter: entry.alpha ?? entry.nu };
}

export function neuronName(model, layer, index) {
  if (layer < 0) return port(model.inputs[index]).name;
  return layer === model.layers.length - 1 ? port(model.outputs[index]).name : `n${layer + 1}.${index + 1}`;
}

/** What a memory input holds, as "temp, smoothed over 5 min". */
export function memoryInWords({ of, smoothing, delay }) {
  if (!smoothing && !delay) return `${of}, one step ago`;
  const span = (seconds) => (seconds < 60 ? `${number(seconds)} s` : duration(seconds));
  return [of, smoothing && `smoothed over ${span(smoothing)}`, delay && `${span(delay)} ago`].filter(Boolean).join(", ");
}

const portNamed = (app, name) => app.model?.inputs.map(port).find((each) => each.name === name) ?? port(name);

/** How to show an input. A memory has the unit and range of its source. */
export function inputPart(app, name) {
  const { of, smoothing } = portNamed(app, name);
  if (!of) return app.config.inputs[name] ?? {};
  const { unit, range, switched } = app.config.inputs[of] ?? app.config.outputs[of] ?? {};
  return { unit, range: switched ? [0, 1] : range, switched: switched && !smoothing, pins: [] };
}

/** An input's or a memory's present value, or null if it has none. */
export function inputValue(app, name) {
  if (name in app.config.inputs) return app.state?.inputs[name].value ?? null;
  return app.neurons?.inputs[names(app.model.inputs).indexOf(name)] ?? null;
}

/** Where an input is likely to be: what the model was scaled for, within what the config allows. */
export function likelyRange(app, name) {
  const part = inputPart(app, name);
  if (part.switched) return [0, 1];
  const { offset, scale } = portNamed(app, name);
  if (offset === 0 && scale === 1) return part.range ?? extent([0, 1, 2 * (inputValue(app, name) ?? 0)]);
  const [least, most] = part.range ?? [-Infinity, Infinity];
  const [low, high] = [Math.max(offset - 2.5 * Math.abs(scale), least), Math.min(offset + 2.5 * Math.abs(scale), most)];
  return low < high ? [low, high] : part.range;
}

/** Each place where two models differ, as [where, before, after]. */
export function* differences(before, after) {
  const shapes = [before, after].map((model) => sizes(model).join("–"));
  if (shapes[0] !== shapes[1]) return yield ["shape", ...shapes];
  const pairs = function* () {
    yield ["period", before.period, after.period];
    yield ["precision", before.precision ?? "float64", after.precision ?? "float64"];
    for (const key of ["inputs", "outputs"])
      for (const [index, now] of after[key].map(port).entries())
        for (const field of ["name", "offset", "scale", "of", "smoothing", "delay"])
          yield [`${now.name} ${field}`, port(before[key][index])[field], now[field]];
    for (const [at, layer] of after.layers.entries()) {
      const old = before.layers[at];
      yield [`layer ${at + 1} gain`, old.gain, layer.gain];
      for (const [index, row] of layer.weights.entries()) {
        const name = neuronName(after, at, index);
        yield [`${name} function`, ...[old, layer].map((each) => Object.values(activationOf(each, index)).join(" "))];
        yield [`${name} bias`, old.biases[index], layer.biases[index]];
        for (const [from, weight] of row.entries())
          if (weight !== old.weights[index][from])
            yield [`${neuronName(after, at - 1, from)} → ${name}`, old.weights[index][from], weight];
      }
    }
  };
  for (const pair of pairs()) if (pair[1] !== pair[2]) yield pair.map((each) => each ?? "none");
}
