// The header, the stop button, and the alarms beneath them.

import { call } from "./api.js";
import { button, byId, el, fill, setText } from "./dom.js";
import { reporting } from "./notice.js";

/** Each as [text, whether a resume ends it]. */
function alarmsOf(state, config) {
  if (!state.loop.ok) return [["The control loop is not running. The values below are old."]];
  const faults = Object.entries(state.inputs).filter(([, input]) => !input.ok);
  const listed = faults.slice(0, 6).map(([name]) => {
    const { fallback } = config.inputs[name];
    return fallback == null ? name : `${name} (${fallback} stands in)`;
  });
  if (faults.length > listed.length) listed.push(`${faults.length - listed.length} more`);
  const failed = !faults.length && Object.values(state.outputs).some((output) => output.reason === "fault");
  return [
    state.stopped && ["Stopped. Every output is held at its safe value.", true],
    faults.length && [`Sensor fault: no valid reading from ${listed.join(", ")}.`],
    failed && ["Fault: the network gives no usable result, so its outputs are held safe."],
    state.latched.length && [`Latched cut-off: ${state.latched.map(latchInWords).join("; ")}.`, true],
    state.problem && [`No model runs: ${state.problem}`],
  ].filter(Boolean);
}

// A latch's key is output:input:above, output:input:below or output:when:condition.
function latchInWords(key) {
  return key.replace(/:(.*):(above|below)$/, ", by $1 $2 its limit").replace(":when:", ", when ");
}

export function mountStatus(app) {
  const { config } = app;
  const [pulse, version] = [el("span.badge.pulse", "connecting"), el("span.badge", "no model")];
  const resume = reporting(() => call("POST", "resume"));
  setText(byId("name"), config.name);
  fill(
    byId("badges"),
    pulse,
    version,
    config.simulated && el("span.badge.optional", "simulated"),
    !app.canWrite && el("span.badge", "read-only"),
  );
  byId("stop").addEventListener(
    "click",
    reporting(() => call("POST", "stop")),
  );

  let shown;
  function show(live, alarms) {
    document.body.classList.toggle("stale", !live);
    setText(pulse, live ? `live · ${config.rate} Hz` : "not live");
    if (shown === (shown = JSON.stringify(alarms))) return;
    document.title = `${alarms.length ? "⚠ " : ""}${config.name} · pi-neuron`;
    const row = ([text, resumable]) =>
      el("div.alarm", el("p", text), resumable && app.canWrite && button("Resume", resume));
    fill(byId("alarms"), alarms.map(row));
  }

  app.on("state", (state) => {
    setText(version, state.trial ? "trial" : state.digest ? `version ${state.version}` : "no model");
    show(state.loop.ok, alarmsOf(state, config));
  });
  app.on("lost", () =>
    show(false, document.hidden ? [] : [["Connection lost. The values below are old. Trying again…"]]),
  );
}
