// The bar that counts a trial down, and the notice when this page's trial is taken over or ended.

import { button, byId, choice, el, fill, rest, setLevel, setText } from "./dom.js";
import { notify, review } from "./notice.js";
import { duration } from "./numbers.js";

const LENGTHS = [10, 30, 120, 600, 3600];
const EARLY = 2000; // milliseconds; a trial that ends earlier than this before its time gets a notice

const stored = ({ version, problem }) => (version && !problem ? `version ${version}` : "no model");

function headline(state, foreign) {
  const whose = foreign ? "Someone else's change" : "Your change";
  if (!state.loop.ok) return `${whose} waits: the control loop is not running`;
  if (state.stopped) return `${whose} is on trial, but the outputs are stopped`;
  return foreign ? "Someone else is trying a change" : "Your change is running, behind the guards";
}

/** Tells the person when their trial is taken over, or is ended early by anything but this page. */
function watchOwnTrial(app) {
  const { editor } = app;
  const say = (message, until) => notify(message, { source: editor, until });
  let own = null;
  app.on("state", (state) => {
    const before = own;
    own = state.trial && !editor.foreign && { ends: performance.now() + 1000 * state.trial.remaining };
    if (!before || own) return;
    if (editor.foreign) say("Someone else took over your trial.", () => !editor.foreign);
    else if (!editor.ended && performance.now() < before.ends - EARLY)
      say(
        `Your trial was ended early, by a restart or by someone else. Now ${stored(state)} runs.`,
        (now) => now.digest !== state.digest,
      );
    editor.ended = false;
  });
}

export function mountTrial(app) {
  const [bar, { editor }] = [byId("trial"), app];
  const [heading, countdown] = [el("strong"), el("span", { role: "timer" })];
  const length = choice(
    "Length of a trial",
    LENGTHS.map((seconds) => [seconds, duration(seconds)]),
    () => {
      editor.seconds = Number(length.value);
      adopted = app.state.trial?.length; // or a state that is already on its way would bring the old length back
      editor.extend();
    },
  );
  // The bar stays until the next state arrives, and a click in that time would find no trial.
  const ending = (action) => async () => (await action()) && rest(own);
  const [revert, keep] = [ending(() => editor.revert()), ending(() => editor.keep())];
  const own = el("div.row", { "data-write": true }, length, button("Revert", revert), button("Keep", keep, "primary"));
  const takeOver = button("Take over", () => editor.takeOver());
  const other = el("div.row", { "data-write": true }, takeOver);
  fill(bar, el("p", heading, countdown), own, other);

  let adopted;
  /** The next move keeps the length that the trial has, also after a reload or a takeover. */
  function adopt(seconds) {
    // While changes are under way, a state may still have an earlier length. Before the first one, it cannot.
    if (adopted === seconds || (editor.busy && adopted !== undefined)) return;
    if (![...length.options].some((option) => Number(option.value) === seconds))
      length.add(new Option(duration(seconds), seconds));
    length.value = editor.seconds = adopted = seconds;
  }

  length.value = editor.seconds;
  watchOwnTrial(app);
  app.on("state", review);
  app.on("state", (state) => {
    const [{ trial }, { foreign }] = [state, editor];
    if (trial && !bar.hidden && own.hidden !== foreign) rest(foreign ? other : own);
    bar.hidden = !trial;
    if (!trial) return;
    if (!foreign) adopt(trial.length);
    [own.hidden, other.hidden] = [foreign, !foreign];
    setText(heading, headline(state, foreign));
    setText(countdown, `Back to ${stored(state)} in ${duration(trial.remaining)}`);
    setLevel(bar, trial.remaining / trial.length);
  });
  app.on("lost", () => {
    setText(heading, "A trial was running when the connection was lost");
    setText(countdown, "It ends by itself");
  });
}
