// Each requirement with its verdict, and the readings at which a refused change would have broken one.

import { coalesced, get, ignoreOutage } from "./api.js";
import { button, byId, el, fill, setText, title } from "./dom.js";
import { inputPart } from "./model.js";
import { reading } from "./numbers.js";

const sentence = ({ when, then }) => [when && ["When ", el("code", when), ": "], el("code", then)];

function readings(app, { inputs, outputs }) {
  const listed = (values, partOf) =>
    Object.entries(values ?? {})
      .map(([name, value]) => `${name} = ${reading(value, partOf(name))}`)
      .join(", ");
  const [given, asked] = [
    listed(inputs, (name) => inputPart(app, name)),
    listed(outputs, (name) => app.config.outputs[name]),
  ];
  return given ? `At ${given}, it asks for ${asked}.` : `It asks for ${asked}.`;
}

export function mountRequirements(app) {
  const [panel, subject, list, refused] = [byId("requirements"), el("span.hint"), el("ul"), el("div.refused")];
  let readFor;

  const read = coalesced(async (now) => {
    const proved = await get("requirements").catch(ignoreOutage);
    if (!proved) return;
    readFor = now;
    const other = proved.digest ? "of the stored model, which does not run" : "proved of every model before it runs";
    setText(subject, proved.running ? "of the running model, for all readings" : other);
    const row = (each) =>
      el(
        "li",
        el("p", sentence(each)),
        el("span.badge", { "data-verdict": each.verdict }, each.verdict ?? "no model"),
        each.verdict === "broken" && el("p.bad", readings(app, each)),
      );
    fill(list, proved.requirements.map(row));
  });

  const clear = button("Clear", () => app.setRefusal(null), "quiet");
  app.on("refusal", () => {
    const { refusal } = app;
    if (!refusal) return fill(refused);
    const isBroken = refusal.verdict === "broken";
    fill(
      refused,
      el("strong", `A change was refused, as it ${isBroken ? "breaks" : "was not proved to meet"} this:`),
      el("p", sentence(app.config.requirements[refusal.requirement])),
      el("p.bad", isBroken ? readings(app, refusal) : refusal.error),
      clear,
    );
  });
  app.every(0.45, ({ digest, problem }) => {
    const now = JSON.stringify([digest, problem]);
    if (now !== readFor) read(now);
  });
  fill(panel, title("Requirements", subject), list, refused);
  panel.hidden = false;
}
