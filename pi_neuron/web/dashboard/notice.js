// Tells the user why something that they did has failed, for as long as that is so.

import { button, byId, el, fill } from "./dom.js";

const TIME_TO_READ = 3000; // milliseconds

let shown = null;

export function dismiss() {
  shown = null;
  fill(byId("notice"));
}

/** Ends the notice only if it came from this `source`. */
export const withdraw = (source) => shown?.source === source && dismiss();

/** Shows a notice. `offer` is a button, as [text, action]. The notice ends when `until(state)` is true. */
export function notify(message, { offer, until, source } = {}) {
  shown = { until, source, since: performance.now() };
  const accept = () => (dismiss(), offer[1]());
  fill(byId("notice"), el("p", message), offer && button(offer[0], accept, "primary"), button("Dismiss", dismiss));
}

/** Tells of a failed request. If an outage was the cause, the notice ends with it. */
export function notifyOf(error, source) {
  const outage = error.status === 0 || error.status === 503;
  notify(error.message, { source, until: outage ? (state) => state.loop.ok : undefined });
}

/** Ends a notice whose cause has gone. */
export function review(state) {
  if (shown?.until?.(state) && performance.now() > shown.since + TIME_TO_READ) dismiss();
}

/** Wraps an async action of the user's. Its next success ends the notice of its failure. */
export function reporting(action) {
  return async (...parameters) => {
    try {
      const result = await action(...parameters);
      withdraw(action);
      return result;
    } catch (error) {
      notifyOf(error, action);
    }
  };
}
