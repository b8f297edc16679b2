// The order of the panels.

import { byId } from "./dom.js";

/** Moves a panel of the model up among the operator's, above the history. It stays there until a reload. */
export function bringForward(section) {
  if (!byId("operate").contains(section)) byId("charts").before(section);
}
