// The header, the stop button, and the alarms beneath them.

import { call } from "./api.js";
import { button, byId, el, fill, rest, setText } from "./dom.js";
import { reporting } from "./notice.js";

function alarmsOf(state, config) {
  if (!state.loop.ok) return ["The control loop is not running. The values below are old."];
  const faults = Object.entries(state.inputs).filter(([, input]) => !input.ok);
  const listed = faults.slice(0, 6).map(([name]) => {
    const { fallback } = config.inputs[name];
    return fallback == null ? name : `${name} (${fallback} stands in)`;
  });
  if (faults.length > listed.length) listed.push(`${faults.length - listed.length} more`);
  const failed = !faults.length && Object.values(state.outputs).some((output) => output.reason === "fault");
  return [
    faults.length && `Sensor fault: no valid reading from ${listed.join(", ")}.`,
    failed && "Fault: the network gives no usable result, so its outputs are held safe.",
    state.problem && `No model runs: ${state.problem}`,
  ].filter(Boolean);
}

// A latch's key is output:input:above, output:input:below or output:when:condition.
function latchInWords(key) {
  return key.replace(/:(.*):(above|below)$/, ", by $1 $2 its limit").replace(":when:", ", when ");
}

/** The one alarm for all that a resume ends: the stop and the latched cut-offs. */
function holdAlarm(app) {
  const [stop, latches, outcome] = [el("p"), el("p"), el("p")];
  let [held, resumedAt] = [null, null];
  let relatched = []; // the latches that the last resume did not get rid of
  let hasResumed = false; // whether a state has shown that resume, as older ones may arrive after its answer
  const resume = button(
    "",
    reporting(async () => {
      ({ latched: relatched } = await call("POST", "resume"));
      [resumedAt, hasResumed] = [new Date(), false];
    }),
  );
  const node = el("div.alarm", { hidden: true }, el("div", stop, latches, outcome), app.canWrite && resume);
  function show({ stopped, latched }) {
    node.hidden = !stopped && !latched.length;
    relatched = stopped && hasResumed ? [] : relatched.filter((key) => latched.includes(key));
    hasResumed ||= !stopped;
    setText(stop, stopped ? "Stopped. Every output is held at its safe value." : "");
    setText(latches, latched.length ? `Latched cut-off: ${latched.map(latchInWords).join("; ")}.` : "");
    setText(
      outcome,
      relatched.length ? `It latched again at ${resumedAt.toLocaleTimeString()}, since its cause has not ended.` : "",
    );
    const which = latched.length > 1 ? `${latched.length} latches` : "the latch";
    setText(resume, !latched.length ? "Resume" : stopped ? `Resume and clear ${which}` : `Clear ${which}`);
    // When what is held changes, ignore clicks for a moment, so that none clears a latch that was not yet seen.
    if (held !== (held = `${stopped} ${latched}`)) rest(node);
  }
  return { node, show };
}

export function mountStatus(app) {
  const { config } = app;
  const [pulse, version] = [el("span.badge.pulse", "connecting"), el("span.badge", "no model")];
  const [holds, others] = [holdAlarm(app), el("div")];
  fill(byId("alarms"), holds.node, others);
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
    holds.show(live ? app.state : { stopped: false, latched: [] });
    if (shown === (shown = JSON.stringify([alarms, holds.node.hidden]))) return;
    document.title = `${alarms.length || !holds.node.hidden ? "⚠ " : ""}${config.name} · pi-neuron`;
    fill(
      others,
      alarms.map((text) => el("div.alarm", el("p", text))),
    );
  }

  app.on("state", (state) => {
    setText(version, state.trial ? "trial" : state.digest ? `version ${state.version}` : "no model");
    show(state.loop.ok, alarmsOf(state, config));
  });
  app.on("lost", () =>
    show(false, document.hidden ? [] : ["Connection lost. The values below are old. Trying again…"]),
  );
}
