// What a candidate model would have done over the recent history, with the offer to try it.

import { call } from "./api.js";
import { button, el, fill, setText } from "./dom.js";
import { duration, extent, number } from "./numbers.js";
import { Plot } from "./plot.js";

function outputPreview(name, { differing_rows, differing_seconds, largest_difference, recorded, replayed }, chart) {
  const plot = new Plot(`What ${name} did, and would have done`);
  const [did, would] = [chart.recorded[name], chart.replayed[name]].map((values) =>
    values.map((value, at) => [chart.time[at], value]),
  );
  const [low, high] = extent([0, ...chart.recorded[name], ...chart.replayed[name]]);
  [plot.x, plot.y] = [extent(chart.time), [low - 0.08 * (high - low), high + 0.08 * (high - low)]];
  plot.area("output")(did);
  plot.line("output")(did);
  plot.line("input")(would);
  const switches = `switches go from ${recorded?.switches ?? 0} to ${replayed.switches}`;
  const verdict = differing_rows
    ? `differs for ${duration(differing_seconds)}, by up to ${number(largest_difference)}; ${switches}`
    : "no difference";
  return [el("p", el("strong", name), `: ${verdict}`), plot.node];
}

async function replayed(label, model) {
  const { seconds, outputs, chart, notes } = await call("POST", "preview", { body: model });
  return [
    el(
      "div.title",
      el("h3", `Over the last ${duration(seconds)}`),
      el("span.legend", el("span.key.did", "did"), el("span.key.positive", `${label} would have`)),
    ),
    Object.entries(outputs).map(([name, output]) => outputPreview(name, output, chart)),
    notes.map((note) => el("p.hint", `Note: ${note}.`)),
  ];
}

/** Try and Close, with a line that says whether the candidate runs. */
function actions(app, offer, model, { seen, digest }) {
  const status = el("span.hint");
  const start = button("Try it on the pins", () => app.editor.tryModel(model, seen), "primary");
  const listening = new AbortController();
  function show({ digest: running, trial, version }) {
    if (!offer.parentNode) return listening.abort();
    const runs = running === (digest ?? app.editor.digestOf(model));
    start.disabled = runs;
    setText(status, !runs ? "" : trial ? "It is on trial. Keep it, or it ends." : `It runs as version ${version}.`);
  }
  app.on("state", show, { signal: listening.signal });
  const close = button("Close", () => offer.remove());
  return el("div.row", app.canWrite && start, close, status);
}

async function withoutChecks(model) {
  const document = model instanceof Blob ? JSON.parse(await model.text()) : model;
  return { ...document, checks: [] };
}

/**
 * Fills `place`, in place of any earlier offer. `candidate` is a document or a file, or the promise of one.
 * Given its `digest`, the offer knows that it runs even if another page, or this one before a reload, tried it.
 */
export async function offerCandidate(app, place, label, candidate, options = {}) {
  const { replay = true, seen = app.editor.seen, digest } = options;
  // An earlier offer whose answer comes late fills only its own node, which has left the page.
  const offer = el("div.offer", replay && el("p.hint", `Replaying the history with ${label}…`));
  fill(place, offer);
  try {
    const model = await candidate;
    fill(offer, replay && (await replayed(label, model)), actions(app, offer, model, { seen, digest }));
  } catch (error) {
    const say = (text) => el("p.bad", { role: "alert" }, `${label}: ${text}`);
    if (!error.problem?.where?.startsWith("checks")) return fill(offer, say(error.message));
    const goOn = () => offerCandidate(app, place, label, Promise.resolve(candidate).then(withoutChecks), { seen });
    fill(
      offer,
      say("it no longer gives the results that its checks recorded. That is to be expected if you edited it."),
      el("p.hint", `${error.problem.where}: ${error.problem.found}`),
      el("div.row", button("Go on without the checks", goOn)),
    );
  }
}
