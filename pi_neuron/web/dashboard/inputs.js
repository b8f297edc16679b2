// The inputs, with a control for each that may be set from here.

import { call, coalesced } from "./api.js";
import { controlFor } from "./controls.js";
import { button, byId, el, fill, setText, title, watchVisibility } from "./dom.js";
import { likelyRange } from "./model.js";
import { reporting } from "./notice.js";
import { duration, reading } from "./numbers.js";

const MANY = 16; // of more inputs, only those in sight are kept current
// On a plain pin, a cut wire looks like a released button or a wheel at rest.
const NEVER_MISSING = ["setting", "digital", "rotary", "pulse_rate"];

/** What a setting's schedule does next. */
function scheduleInWords({ next_at, next_value, held, clock }, part) {
  if (clock !== "set") return "Its schedule waits until the Pi knows the time.";
  // The time has no zone, so it is shown as the Pi's own wherever the browser is.
  const style = { weekday: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZone: "UTC" };
  const [when, value] = [new Date(`${next_at}Z`).toLocaleString("en", style), reading(next_value, part)];
  return held ? `Held by hand until ${when}, then ${value}` : `Scheduled: ${value} from ${when}`;
}

/** Build it once there is a state. */
function inputRow(app, name, part) {
  const [settable, path] = [app.canWrite && part.can_set, `inputs/${encodeURIComponent(name)}`];
  const send = reporting(coalesced((value) => call("PUT", path, { body: { value } })));
  const range = part.raw_range ?? part.range ?? likelyRange(app, name);
  const isSetting = part.type === "setting"; // each value of which is written to the disk
  const control = settable && controlFor(name, part, range, send, { onRelease: isSetting, stretches: !part.range });
  const [value, note, fault] = [el("span.fixed"), el("span.hint.note"), el("span.bad")];
  const canUnplug = settable && app.config.simulated && !NEVER_MISSING.includes(part.type);
  const unplug = canUnplug && button("Unplug", () => send(null), "quiet");
  const plugIn =
    canUnplug &&
    button(
      "Plug in",
      reporting(() => call("DELETE", path)),
      "quiet",
    );
  const node = el(
    "div.input",
    { role: "group", "aria-label": `Input ${name}` },
    el("span.source", name, control && el("span.hint", ` ${part.raw_range ? "raw" : (part.unit ?? "")}`)),
    control ? control.node : value,
    unplug,
    plugIn,
    control && part.raw_range && value,
    note,
    fault,
  );
  function show(state) {
    const [now, schedule] = [state.inputs[name], state.schedules[name]];
    if (control && !part.raw_range) control.show(now.value);
    if (canUnplug) [unplug.hidden, plugIn.hidden] = [!now.ok, now.ok || !state.hand_set.includes(name)];
    node.classList.toggle("faulted", !now.ok);
    setText(value, reading(now.value, part));
    const byHand = heldByHand(app).includes(name) ? "Held by hand, apart from the demo's world" : "";
    setText(note, schedule ? scheduleInWords(schedule, part) : byHand);
    setText(fault, now.ok ? "" : `Fault: no reading ${now.age == null ? "yet" : `for ${duration(now.age)}`}`);
  }
  return { node, show, isVisible: watchVisibility(node) };
}

/** The sensors that no longer follow a demo's world. */
function heldByHand({ state, config }) {
  return state.scene ? state.hand_set.filter((name) => config.inputs[name].type !== "setting") : [];
}

export function mountInputs(app) {
  const handBack = button(
    "Hand back to the demo",
    reporting(() => call("DELETE", "inputs")),
    "quiet",
  );
  handBack.classList.add("unseen"); // It keeps its room, so that no row moves when it appears.
  const list = el("div.list.inputs");
  fill(byId("inputs"), title("Inputs", app.canWrite && el("span.legend", handBack)), list);
  let rows;
  app.on("state", (state) => {
    handBack.classList.toggle("unseen", !heldByHand(app).length);
    if (state.digest && !app.model) return; // the model hints at each slider's range
    if (!rows) {
      const settingsFirst = ([, a], [, b]) => (b.type === "setting") - (a.type === "setting");
      const parts = Object.entries(app.config.inputs).sort(settingsFirst);
      rows = parts.map(([name, part]) => inputRow(app, name, part));
      fill(
        list,
        rows.map((row) => row.node),
      );
    }
    for (const row of rows) if (rows.length <= MANY || row.isVisible()) row.show(state);
  });
}
