// Rules in words: type them, see the neurons that they compile to, and try the result.

import { call } from "./api.js";
import { button, byId, el, fill, setText, title } from "./dom.js";
import { activationOf, neuronName, port, sizes } from "./model.js";
import { drawGraph } from "./network_graph.js";
import { counted } from "./numbers.js";
import { offerCandidate } from "./preview.js";

const MOST_DRAWN = 12; // neurons in a layer
const MOST_LISTED = 40;

/** A rule that compiles for this config, to start from. */
function example({ goals, inputs, outputs }) {
  const [goal] = goals;
  if (goal) return `${goal.with[0]} = ${goal.hold} < ${goal.at}`;
  const [[input, { switched, range }] = ["1", { switched: true }]] = Object.entries(inputs);
  return `${Object.keys(outputs)[0]} = ${switched ? input : `${input} < ${range ? (range[0] + range[1]) / 2 : 0}`}`;
}

/** Terms are [factor, name]. A constant has no name. */
function sumOf(terms) {
  const sum = terms
    .filter(([factor]) => factor)
    .map(([factor, name]) => {
      const size = Number(Math.abs(factor).toPrecision(6));
      return `${factor < 0 ? "−" : "+"} ${!name ? size : size === 1 ? name : `${size}·${name}`}`;
    })
    .join(" ");
  return sum.replace(/^\+ /, "").replace(/^− /, "−") || "0";
}

/** A neuron as its sum, with the scaling of inputs and outputs, such as "heater = 1 − hardlim(temp − (target − 2))". */
function formula(model, at, index) {
  const layer = model.layers[at];
  const terms = layer.weights[index].map((weight, from) => {
    if (at) return [weight, neuronName(model, at - 1, from)];
    const { name, offset, scale } = port(model.inputs[from]);
    return [weight / scale, offset ? `(${sumOf([[1, name], [-offset]])})` : name];
  });
  const value = `${activationOf(layer, index).name}(${sumOf([...terms, [layer.biases[index]]])})`;
  const { offset, scale } = port(at === model.layers.length - 1 ? model.outputs[index] : "");
  return `${neuronName(model, at, index)} = ${sumOf([[offset], [scale, value]])}`;
}

function neuronsView(app, { candidate: model, kept, idle }, width) {
  const shape = sizes(model);
  const formulas = model.layers.flatMap((layer, at) => layer.biases.map((_, index) => formula(model, at, index)));
  let graph;
  if (Math.max(...shape) <= MOST_DRAWN && width - 180 >= 50 * model.layers.length) {
    graph = drawGraph({ config: app.config, model }, width);
    graph.showWeights();
  }
  return [
    el("p", `${counted(formulas.length, "neuron")}, shaped ${shape.join("–")}.`),
    graph && el("div", { inert: true }, graph.node),
    // The sums leave out the gain that a kept part may have.
    !kept.length && formulas.length <= MOST_LISTED && el("pre", { "aria-label": "Neurons" }, formulas.join("\n")),
    kept.length && el("p.hint", `With no rule, and so as in the model that ran just then: ${kept.join(", ")}.`),
    idle.length && el("p.hint", `With no rule, and so left at the safe value: ${idle.join(", ")}.`),
  ];
}

/** The line that an error is about, with a mark on the word that it names. */
function placeOf({ where = "", found = "" }, rules) {
  const numbered = where.match(/^rule (\d+)$/);
  const line = numbered ? rules[numbered[1] - 1] : rules.find((rule) => rule.split("=")[0].trim() === where);
  if (!line) return null;
  const character = found.match(/at character (\d+)/)?.[1];
  if (!character) return el("pre", el("mark", line));
  const letters = [...line]; // the daemon counts code points
  const [, word, rest] = letters
    .slice(character - 1)
    .join("")
    .match(/^([\p{L}\p{N}_.]+|.?)(.*)$/su);
  return el("pre", letters.slice(0, character - 1).join(""), el("mark", word), rest);
}

export function mountRules(app) {
  const panel = byId("rules");
  const first = example(app.config);
  const text = el("textarea", {
    "aria-label": "Rules, one to a line",
    rows: 2,
    placeholder: first,
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
  });
  const [result, offer] = [el("div.compiled"), el("p.hint")];
  let asked; // the text whose result is shown or awaited

  async function compile() {
    text.value = text.value.trim() ? text.value : first;
    const mine = (asked = { text: text.value });
    const rules = mine.text
      .normalize()
      .split("\n")
      .filter((line) => line.trim());
    try {
      const compiled = await call("POST", "rules", { body: { rules } });
      if (asked !== mine) return;
      const place = el("div.candidate");
      fill(result, neuronsView(app, compiled, text.offsetWidth), place);
      if (app.canWrite) offerCandidate(app, place, "the rules", compiled.candidate, { digest: compiled.digest });
    } catch (error) {
      if (asked !== mine) return;
      fill(result, el("p.bad", { role: "alert" }, error.message), placeOf(error.problem ?? {}, rules));
    }
  }

  text.value = sessionStorage.getItem("rules") ?? "";
  text.addEventListener("input", () => {
    sessionStorage.setItem("rules", text.value);
    asked = null;
    // What is offered is always what the box says. An error stays, to be read while it is mended.
    if (!result.querySelector(":scope > .bad")) fill(result);
  });
  text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && compile());
  const words = `Names: ${Object.keys(app.config.inputs).join(", ")}. Use + − * / < > and or not, a if b else c, min, max, clip, sigmoid or pid.`;
  fill(
    panel,
    title("Rules", offer),
    text,
    el("div.row", button("Show its neurons", compile, "primary"), el("span.hint", words)),
    result,
  );
  panel.hidden = false;
  let isFirst;
  app.on("state", ({ digest }) => {
    // Decided once, so that the panel stays under the pointer when its rule starts to run.
    panel.classList.toggle("first", (isFirst ??= !digest));
    const outputs = Object.keys(app.config.outputs).join(", ");
    setText(offer, `${digest ? "Say" : "No model runs. To start, say"} what an output should be, one to a line: ${outputs}.`);
  });
}
