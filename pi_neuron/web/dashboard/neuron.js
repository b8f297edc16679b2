// The selected neuron: its sum worked out, with a slider on each number that can be changed.

import { slider } from "./controls.js";
import { curveView } from "./curve.js";
import { button, byId, choice, el, fill, setText, title } from "./dom.js";
import { activationOf, neuronName, port, sizes } from "./model.js";
import { largest, number, roundUp, signed } from "./numbers.js";

const PAGE = 8;

function parameterControl(app, label, range, onValue) {
  if (app.canWrite) return slider(label, range, onValue, { stretches: true, followsInFocus: true });
  const node = el("span.fixed");
  return { node, show: (value) => setText(node, number(value)) };
}

function functionControls(app, at, index) {
  const path = `/layers/${at}/activation`;
  // A change builds on the one before it, even if that is still on its way.
  function layer() {
    const { biases, activation } = app.model.layers[at];
    return { biases, activation: app.editor.unanswered(path) ?? activation };
  }
  const entry = ({ name, parameter }) =>
    parameter === undefined ? name : { name, [app.functions[name].parameter]: parameter };
  function change(name, parameter = app.functions[name].default ?? undefined) {
    const wanted = { name, parameter: app.functions[name].parameter ? parameter : undefined };
    const whole = [name, activationOf(layer(), index).name].some((each) => app.functions[each].whole_layer);
    const each = layer().biases.map((_, other) =>
      entry(whole || other === index ? wanted : activationOf(layer(), other)),
    );
    app.editor.set(path, whole ? each[0] : each);
  }
  const picker = app.canWrite
    ? choice(
        "Function",
        Object.keys(app.functions).map((name) => [name, name.replace("_", " ")]),
        () => change(picker.value),
      )
    : el("span.fixed");
  const label = el("span");
  const control = parameterControl(app, "Parameter of the function", [0.01, 4], (value) =>
    change(activationOf(layer(), index).name, value),
  );
  const extra = el("div.term", label, el("span"), control.node, el("span"));
  return {
    picker,
    extra,
    show({ name, parameter }) {
      if (!app.canWrite) setText(picker, name);
      else if (!app.editor.busy && picker.value !== name) picker.value = name;
      extra.hidden = parameter === undefined;
      setText(label, app.functions[name].parameter ?? "");
      control.show(parameter);
    },
  };
}

/** What the panel's layout takes from the selected neuron's numbers: its sliders' reach, and its weights' order. */
function layoutOf({ model, selected }) {
  const { weights, biases, gain } = model.layers[selected.layer];
  const row = weights[selected.index];
  const order = [...row.keys()];
  if (order.length > PAGE) order.sort((a, b) => Math.abs(row[b]) - Math.abs(row[a]));
  const reach = roundUp(1.6 * Math.max(largest(row), Math.abs(biases[selected.index]), 1));
  return { order, reach, mostGain: roundUp(Math.max(4, 2 * gain)) };
}

function build(app, panel, { order, reach, mostGain }) {
  const { layer: at, index } = app.selected;
  const layer = () => app.model.layers[at];
  const control = (label, path, range = [-reach, reach]) =>
    parameterControl(app, label, range, (value) => app.editor.set(`/layers/${at}/${path}`, value));
  const term = (name, factor, node, result) =>
    el("div.term", el("span.source", name), factor ?? el("span"), node, result);

  const [list, rest, restName] = [el("div"), el("output"), el("span.hint")];
  let [terms, start, found] = [[], 0, order];
  function turnPage(step) {
    const pages = Math.ceil(found.length / PAGE) || 1;
    start = ((start / PAGE + step + pages) % pages) * PAGE;
    terms = found.slice(start, start + PAGE).map((from) => {
      const name = neuronName(app.model, at - 1, from);
      return {
        from,
        name,
        signal: el("span.factor"),
        weight: control(`Weight from ${name}`, `weights/${index}/${from}`),
        product: el("output"),
      };
    });
    fill(
      list,
      terms.map(({ name, signal, weight, product }) => term(name, signal, weight.node, product)),
    );
    setText(restName, found.length ? `${start + 1}–${start + terms.length} of ${found.length} by size` : "none found");
  }
  turnPage(0);
  const search = el("input", { type: "search", placeholder: "Find a weight by name", "aria-label": "Find a weight" });
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    const nameOf = (from) => neuronName(app.model, at - 1, from).toLowerCase();
    // An exact match stands alone, or n1.1 would be lost among n1.10 to n1.19.
    const exact = order.filter((from) => nameOf(from) === wanted);
    [found, start] = [exact.length ? exact : order.filter((from) => nameOf(from).includes(wanted)), 0];
    turnPage(0);
    show();
  });
  const turn = (text, step) => button(text, () => (turnPage(step), show()), "quiet", { repeats: true });
  const pager = el("div.row.pager", search, turn("Heavier", -1), restName, turn("Lighter", 1));

  const [bias, gain] = [
    control("Bias", `biases/${index}`),
    control("Gain of the layer", "gain", [0, mostGain]),
  ];
  const [biasTerm, sum, gained, result, slopeText] = [
    el("output"),
    el("output", { "aria-label": "Sum" }),
    el("output"),
    el("output.result", { "aria-label": "Result" }),
    el("span.slope"),
  ];
  const [transfer, curve, mark] = [functionControls(app, at, index), curveView(app.functions), el("span.badge.warn", "saturated")];
  const { scale, offset } = port(at === app.model.layers.length - 1 ? app.model.outputs[index] : "");
  const proposal = el("output");
  const scaledInputs = at === 0 && app.model.inputs.map(port).some(({ offset, scale }) => offset !== 0 || scale !== 1);
  const fields = el(
    "fieldset",
    list,
    order.length > PAGE && term("the rest", null, el("span"), rest),
    term("bias", null, bias.node, biasTerm),
    el("div.term.total", el("span.source", "sum"), el("span"), el("span"), sum),
    term("× gain", null, gain.node, gained),
    term("function", null, transfer.picker, result),
    transfer.extra,
    (scale !== 1 || offset !== 0) &&
      term(
        "scaled",
        null,
        el("span.hint", `× ${number(scale)} ${offset < 0 ? "−" : "+"} ${number(Math.abs(offset))}`),
        proposal,
      ),
  );
  for (const output of fields.querySelectorAll("output")) output.ariaLive = "off";
  const where = el(
    "span.hint.where",
    [`layer ${at + 1}`, scaledInputs && "scaled inputs", app.canWrite && "move a slider to try it on the pins"]
      .filter(Boolean)
      .join(" · "),
  );
  fill(
    panel,
    title(`Neuron ${neuronName(app.model, at, index)}`, where, el("span.legend", mark, slopeText)),
    order.length > PAGE && pager,
    el("div.worked", fields, curve.node),
  );

  function show() {
    const { weights, biases } = layer();
    const live = app.neurons?.layers;
    const signals = live && (at ? live[at - 1].out : app.neurons.scaled);
    const [net, out, slope, saturated] = ["net", "out", "slope", "saturated"].map((key) => live?.[at][key][index]);
    let shown = biases[index];
    for (const { from, signal, weight, product } of terms) {
      const part = signals ? signals[from] * weights[index][from] : NaN;
      shown += part;
      weight.show(weights[index][from]);
      setText(signal, `${number(signals?.[from])} ×`);
      setText(product, signed(part));
      product.className = part >= 5e-4 ? "positive" : part <= -5e-4 ? "negative" : "";
    }
    bias.show(biases[index]);
    gain.show(layer().gain);
    transfer.show(activationOf(layer(), index));
    curve.show(activationOf(layer(), index), layer().gain, { net, out, slope });
    setText(rest, signed(net - shown));
    setText(biasTerm, signed(biases[index]));
    setText(sum, number(net));
    setText(gained, number(net * layer().gain));
    setText(result, number(out));
    setText(proposal, number(out * scale + offset));
    setText(slopeText, `slope ${number(slope)}`);
    mark.classList.toggle("unseen", !saturated); // it keeps its room, so that no slider moves under a finger
    fields.disabled = app.canWrite && app.editor.foreign;
  }
  return show;
}

export function mountNeuron(app) {
  const panel = byId("neuron");
  let show, builtFor, checkedFor;
  function refresh() {
    panel.hidden = !app.model;
    if (!app.model) return;
    const subject = JSON.stringify([app.selected, sizes(app.model), app.model.inputs, app.model.outputs]);
    // The person's own moves leave the layout alone, so that no slider changes its place or scale in their hand.
    if (checkedFor !== (checkedFor = subject + app.editor.replacements)) {
      const layout = layoutOf(app);
      if (builtFor !== (builtFor = subject + JSON.stringify(layout))) show = build(app, panel, layout);
    }
    show();
  }
  for (const name of ["model", "select", "state"]) app.on(name, refresh);
}
