// Why each output is as it is, and its override.

import { call } from "./api.js";
import { outputChoice } from "./controls.js";
import { button, byId, choice, el, fill, setLevel, setText, title } from "./dom.js";
import { reporting } from "./notice.js";
import { duration, largest, number, reading, share, signed } from "./numbers.js";

const MOST_INFLUENCES = 3;

function overrideForm(name, part) {
  const path = `outputs/${encodeURIComponent(name)}/override`;
  const value = outputChoice(`Override of ${name}`, part);
  const lengths = [...[10, 60, 600, 3600].filter((seconds) => seconds < part.max_override), part.max_override];
  const length = choice(
    `Length of the override of ${name}`,
    lengths.map((seconds) => [seconds, `for ${duration(seconds)}`]),
  );
  const apply = button(
    "Apply",
    reporting(() => call("PUT", path, { body: { value: value.value, for: `${length.value}s` } })),
    "primary",
  );
  return {
    form: el("div.row.override", { hidden: true }, value.node, length, apply),
    end: button(
      "End override",
      reporting(() => call("DELETE", path)),
      "quiet",
    ),
  };
}

function influenceList() {
  const rows = Array.from({ length: MOST_INFLUENCES }, () =>
    el("div.influence", el("span.source"), el("div.bar"), el("span.factor")),
  );
  return {
    node: el("div", { title: "How far the output would move for a typical change of each input" }, rows),
    show(influence, count) {
      const ranked = Object.entries(influence ?? {}).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
      const most = Math.max(Math.abs(ranked[0]?.[1] ?? 0), 0.05);
      rows.forEach((row, at) => {
        const [name, change] = ranked[at] ?? ["–", NaN];
        row.hidden = at >= count;
        row.classList.toggle("negative", change < 0);
        setText(row.firstChild, name);
        setText(row.lastChild, signed(change));
        setLevel(row, Math.abs(change) / most || 0);
      });
    },
  };
}

function overrideInWords({ override, override_remaining, value }, part) {
  if (override == null) return "";
  const asked = `Override to ${reading(override, part)}, for ${duration(override_remaining ?? 0)} more`;
  return value === override ? asked : `${asked}. The guards come first.`;
}

function outputView(app, name, part) {
  const [lamp, value, wanted, reason, influences] = [
    el("span.lamp"),
    el("strong.reading"),
    el("span.hint"),
    el("p.reason"),
    influenceList(),
  ];
  const override = el("span.hint");
  const { form, end } = app.canWrite ? overrideForm(name, part) : {};
  const toggle = form && button("Override", () => (toggle.ariaExpanded = !(form.hidden = !form.hidden)), "quiet");
  const node = el(
    "div.output",
    { role: "group", "aria-label": name },
    el("div.row", lamp, el("h3", name), wanted, value),
    el("div.row.why", reason, toggle),
    el("div.row.why", override, end),
    form,
    influences.node,
  );
  app.on("state", (state) => {
    const now = state.outputs[name];
    setLevel(lamp, share(Math.abs(now.value), [0, largest(part.range ?? [1])]));
    setText(value, reading(now.value, part));
    setText(wanted, now.network == null ? "network proposes nothing" : `network wants ${number(now.network)}`);
    setText(reason, now.cause + (now.remaining == null ? "" : `, ${duration(now.remaining)} more`));
    reason.dataset.reason = now.reason;
    setText(override, overrideInWords(now, part));
    if (end) end.hidden = now.override == null;
    influences.show(app.neurons?.influence?.[name], app.model?.inputs.length ?? 0);
  });
  return node;
}

export function mountOutputs(app) {
  const views = Object.entries(app.config.outputs).map(([name, part]) => outputView(app, name, part));
  fill(
    byId("outputs"),
    title("Outputs", el("span.hint", "and which inputs weigh most just now")),
    el("div.list", views),
  );
}
