// The inputs of an example. They follow the live readings until one is touched, and never change the plant.

import { controlFor, short } from "./controls.js";
import { button, el, fill, setText } from "./dom.js";
import { inputPart, inputValue, likelyRange, names } from "./model.js";

/** Gives {node, values()}. The values are those that the controls show, by name, and undefined where one shows none. */
export function situationView(app, isVisible) {
  const [list, mode] = [el("div.list.inputs", { onfocusin: () => setFollowing(false) }), el("span.hint")];
  const again = button("Use the live readings", () => ((listed = null), setFollowing(true)), "quiet");
  let [rows, listed, following] = [[], null, true];

  function setFollowing(now) {
    following = now;
    setText(mode, following ? "As they are now. Change any." : "For the example only.");
    again.classList.toggle("unseen", following);
  }

  function newRow(name, value) {
    const [part, row] = [inputPart(app, name), { name }];
    const choose = (chosen) => (setFollowing(false), row.show(chosen));
    const control = controlFor(name, part, likelyRange(app, name), choose, { stretches: true });
    row.show = (shown) => control.show((row.value = shown));
    row.node = el("div.input", el("span.source", name, el("span.hint", ` ${part.unit ?? ""}`)), control.node);
    if (value != null) row.show(Number(short(value)));
    return row;
  }

  app.on("state", (state) => {
    if ((state.digest && !app.model) || (listed && !isVisible())) return;
    // The running model's memories are inputs of an example too.
    const wanted = [...new Set([...Object.keys(app.config.inputs), ...names(app.model?.inputs ?? [])])];
    if (listed !== (listed = wanted.join())) {
      const kept = new Map(following ? [] : rows.map((row) => [row.name, row]));
      rows = wanted.map((name) => kept.get(name) ?? newRow(name, inputValue(app, name)));
      fill(
        list,
        rows.map((row) => row.node),
      );
    }
    for (const row of following ? rows : []) {
      const value = inputValue(app, row.name);
      if (value != null) row.show(Number(short(value)));
    }
  });

  setFollowing(true);
  return {
    node: el("div", el("h3", "When the inputs are"), list, el("div.row.why", mode, again)),
    values: () => Object.fromEntries(rows.map((row) => [row.name, row.value])),
  };
}
