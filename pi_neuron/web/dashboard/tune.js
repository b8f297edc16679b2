// Exploring the plant and tuning on what was recorded. The daemon holds both jobs, so every page shows the same.

import { call, coalesced, get, ignoreOutage } from "./api.js";
import { button, byId, choice, el, fill, setText, title, watchVisibility } from "./dom.js";
import { download } from "./files.js";
import { notify, reporting } from "./notice.js";
import { counted, duration } from "./numbers.js";
import { offerCandidate } from "./preview.js";
import { reportView } from "./tune_report.js";

const PATIENCE = [
  ["", "usual patience"],
  ["3m", "patience 3 min"],
  ["2h", "patience 2 h"],
  ["12h", "patience 12 h"],
];
const SOURCES = [
  ["explored", "on the recording"],
  ["history", "on recent history"],
];
const GENTLENESS = [
  ["1", "balanced"],
  ["3", "gentler"],
  ["0.3", "tighter"],
];

/** An error without the job's name, which the line says already. */
const reason = (job) => job.error.replace(/^(exploring|tuning): /, "");

function exploringWords(job, { goals }) {
  const recorded = `${counted(job.rows, "row")} over ${duration(job.seconds)}`;
  const outputs = goals.flatMap((goal) => goal.with).join(" and ");
  if (job.status === "running") return `Exploring for ${duration(job.seconds)}: ${job.doing}`;
  if (job.status === "failed") return `The test ended early: ${reason(job)}.`;
  if (job.status === "cancelled") return `The test was ended by hand, with ${recorded}.`;
  if (job.status === "done") return `Recorded ${recorded}.`;
  return `Steps ${outputs} in the network's place, behind the guards, and records the answer. Stay near.`;
}

function resultWords(job, exploring, state) {
  const made = exploring.started > job.started ? "The result below is from before the latest test." : "Tuned.";
  if (state?.digest !== job.digest) return `${made} It is not running.`;
  return `${made} ${state.trial ? "It is on trial." : `It runs as version ${state.version}.`}`;
}

function tuningWords(job, exploring, state, canStart) {
  if (job.status === "running") return `Tuning: ${job.stage ?? "starting"}…`;
  if (job.status === "failed") return `No model was made: ${reason(job)}.`;
  if (job.status === "cancelled") return "Cancelled.";
  if (job.status === "done") return resultWords(job, exploring, state);
  if (canStart) return "Fits a twin of the plant and trains a network on it. It touches no pin.";
  return exploring.status === "running" ? "Waits for the test to end." : "Explore first, or tune on recent history.";
}

function step(heading, controls) {
  const [progress, status] = [el("progress", { "aria-label": heading }), el("p.hint", { role: "status" })];
  return {
    node: el("div", { role: "group", "aria-label": heading }, el("h3", heading), controls, progress, status),
    show(job, words) {
      progress.value = job.status === "done" ? 1 : job.status === "running" ? job.progress : 0;
      status.className = job.status === "failed" ? "bad" : "hint";
      setText(status, words);
    },
  };
}

export function mountTune(app) {
  const panel = byId("tune");
  const isVisible = watchVisibility(panel);
  const [report, place] = [el("div.tuned"), el("div.candidate")];
  let [jobs, shownResult, result, acting, actions] = [null, null, null, false, 0];
  const offer = () =>
    offerCandidate(app, place, "the tuned model", result.candidate, { replay: false, digest: result.digest });
  const again = button("Offer the tuned model again", offer, "quiet");
  again.hidden = true;

  const poll = coalesced(async () => {
    const before = actions;
    try {
      const [exploring, tuning] = await Promise.all([get("exploring"), get("tuning", { brief: true })]);
      const isNew = tuning.status === "done" && tuning.started !== shownResult;
      const whole = isNew ? await get("tuning") : tuning;
      if (acting || before !== actions) return; // the answer may be from before the click
      jobs = { exploring, tuning: whole };
      show();
    } catch (error) {
      ignoreOutage(error);
    }
  });

  /** Each action has a button of its own, so that a second click never lands on another. */
  const action = (text, method, job, options, kind) =>
    button(
      text,
      async () => {
        const body = options?.();
        acting = true;
        show();
        try {
          jobs[job] = await call(method, job, { body });
        } catch (error) {
          const now = await get(job).catch(ignoreOutage);
          const overtaken = error.status === 409 && now?.status === "running";
          notify(overtaken ? `Someone else has just started ${job}. The Tune panel shows it.` : error.message);
        }
        [acting, actions] = [false, actions + 1];
        show();
        poll();
      },
      kind,
    );
  const patience = choice("How long an output may show no effect", PATIENCE);
  const [source, gentle] = [choice("Tune on", SOURCES, () => show()), choice("Tightness against wear", GENTLENESS)];
  const explore = action("Explore", "POST", "exploring", () => ({ patience: patience.value || null }), "primary");
  const end = action("End the test", "DELETE", "exploring");
  const tune = action("Tune", "POST", "tuning", () => ({ source: source.value, gentle: +gentle.value }), "primary");
  const cancel = action("Cancel", "DELETE", "tuning");
  const save = button(
    "Download the recording",
    reporting(() => download("exploring.csv", `${app.config.name}-steps.csv`)),
    "quiet",
  );
  const steps = [
    step("1. Explore", app.canWrite && el("div.row", explore, end, patience)),
    step("2. Tune", app.canWrite && el("div.row", tune, cancel, source, gentle)),
  ];

  const runs = (job) => jobs?.[job].status === "running";
  function show() {
    const canTune = source.value === "history" || (jobs?.exploring.rows > 0 && !runs("exploring"));
    const allowed = [!runs("exploring"), runs("exploring"), canTune && !runs("tuning"), runs("tuning")];
    [explore, end, tune, cancel].forEach((node, at) => (node.disabled = !jobs || acting || !allowed[at]));
    save.disabled = !jobs?.exploring.rows;
    if (!jobs || !app.state) return;
    const { exploring, tuning } = jobs;
    steps[0].show(exploring, exploringWords(exploring, app.config));
    steps[1].show(tuning, tuningWords(tuning, exploring, app.state, canTune));
    if (tuning.status !== "done") {
      [shownResult, result] = [null, null];
      for (const node of [report, place]) fill(node);
    } else if (tuning.figures && tuning.started !== shownResult) {
      [shownResult, result] = [tuning.started, tuning];
      fill(report, reportView(tuning));
      if (app.canWrite) offer();
    }
    again.hidden = !(result && app.canWrite) || place.hasChildNodes();
  }

  const boxes = steps.map((each) => each.node);
  fill(panel, title("Tune", el("span.legend", again, save)), el("div.steps", boxes), report, place);
  panel.hidden = false;
  show();
  poll();
  app.on("open", poll);
  app.on("state", show);
  app.every(0.45, () => (runs("exploring") || runs("tuning")) && poll());
  app.every(2, () => isVisible() && poll());
}
