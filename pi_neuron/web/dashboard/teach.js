// Teaching by example: say what is right for some inputs, and keep a table of such examples.

import { call, coalesced, get, ignoreOutage } from "./api.js";
import { outputChoice } from "./controls.js";
import { button, byId, el, fill, fillList, rest, setText, title, watchVisibility } from "./dom.js";
import { download } from "./files.js";
import { notify, reporting } from "./notice.js";
import { counted, reading, typedNumber } from "./numbers.js";
import { situationView } from "./situation.js";
import { trainingView } from "./training.js";

const MOST_LISTED = 30;

function exampleTable(config, examples, remove) {
  const columns = ["inputs", "outputs"].flatMap((side) =>
    Object.entries(config[side]).map(([name, part]) => ({ side, name, part })),
  );
  const row = (example) =>
    el(
      "tr",
      columns.map(({ side, name, part }) => el(`td.${side}`, reading(example[side][name], part))),
      el(
        "td",
        button("Remove", () => remove(example.id), "quiet"),
      ),
    );
  return el(
    "table",
    el(
      "thead",
      el(
        "tr",
        columns.map(({ name }) => el("th", name)),
        el("td"),
      ),
    ),
    el("tbody", examples.slice(-MOST_LISTED).reverse().map(row)),
  );
}

export function mountTeach(app) {
  if (!app.canWrite) return;
  const panel = byId("teach");
  const isVisible = watchVisibility(panel);
  const [table, count, training] = [el("div.table"), el("span.hint"), trainingView(app, isVisible)];
  const situation = situationView(app, isVisible);
  const choices = Object.entries(app.config.outputs).map(([name, part]) => [
    name,
    outputChoice(`Right value of ${name}`, part),
  ]);

  let listed;
  const refresh = coalesced(async () => {
    const examples = await get("examples").catch(ignoreOutage);
    if (!examples || listed === (listed = JSON.stringify(examples))) return;
    const remove = (id) => change("DELETE", `examples/${id}`);
    fillList(table, examples.length && exampleTable(app.config, examples, remove));
    setText(
      count,
      counted(examples.length, "example") + (examples.length > MOST_LISTED ? `, the latest ${MOST_LISTED} shown` : ""),
    );
    tools.hidden = !examples.length;
    training.setExampleCount(examples.length);
  });
  const change = reporting(async (method, path, body) => {
    await call(method, path, { body });
    await refresh();
  });
  function add() {
    const [inputs, boxes] = [situation.values(), [...panel.querySelectorAll(".steps input")]];
    const missing =
      Object.keys(inputs).find((name) => inputs[name] == null) ??
      boxes.find((box) => !box.value)?.ariaLabel;
    if (missing) return notify(`The example was not added. Give ${missing}.`);
    const outputs = Object.fromEntries(choices.map(([name, control]) => [name, control.value]));
    return change("POST", "examples", { inputs, outputs });
  }
  const addButton = button("Add example", add, "primary");
  // A box that refuses its text goes back to its old number as it is left, which a click on Add must not then store.
  const refuses = (box) => box.matches(".steps .number") && !Number.isFinite(typedNumber(box.value));
  panel.addEventListener("change", ({ target }) => refuses(target) && rest(addButton), { capture: true });
  const tools = el(
    "span.legend",
    button(
      "Download",
      reporting(() => download("examples.csv", "examples.csv")),
      "quiet",
    ),
    button("Remove all", () => confirm("Remove every example?") && change("DELETE", "examples"), "quiet"),
  );

  fill(
    panel,
    title("Teach", el("span.hint", "show it what is right, and let it find the weights")),
    el(
      "div.steps",
      situation.node,
      el(
        "div",
        el("h3", "the outputs should be"),
        el(
          "div.list.inputs",
          choices.map(([name, control]) => el("div.input", el("span.source", name), control.node)),
        ),
      ),
    ),
    el("div.row", addButton, count, tools),
    table,
    training.node,
  );
  app.on("open", refresh);
  app.every(5, () => isVisible() && refresh());
}
