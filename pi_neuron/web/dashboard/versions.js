// The stored versions, what each changed, and the way back.

import { coalesced, get, ignoreOutage } from "./api.js";
import { button, byId, el, fill, fillList, title } from "./dom.js";
import { differences } from "./model.js";
import { reporting } from "./notice.js";
import { number } from "./numbers.js";

const [AT_FIRST, MOST_DIFFERENCES] = [6, 12];
const SOURCES = { file: "from file", put: "uploaded", patch: "edited", trial: "a trial, kept" };

async function whatChanged(version, earlier) {
  if (!earlier) return el("p.hint", "No earlier version is stored.");
  const models = await Promise.all([earlier, version].map((each) => get(`versions/${each.version}`)));
  const shown = (value) => (typeof value === "number" ? number(value) : value);
  const lines = [];
  let count = 0;
  for (const [where, ...values] of differences(...models)) {
    const [before, after] = shown(values[0]) === shown(values[1]) ? values : values.map(shown);
    if (count++ < MOST_DIFFERENCES) lines.push(el("li", `${where}: `, el("span.factor", `${before} to ${after}`)));
  }
  if (count > lines.length) lines.push(el("li.hint", `and ${(count - lines.length).toLocaleString("en")} more`));
  return count ? el("ul", lines) : el("p.hint", `The same network as version ${earlier.version}.`);
}

function entry(app, version, earlier) {
  const changes = el("div");
  const source = version.restores ? `back to ${version.restores}` : (SOURCES[version.source] ?? version.source);
  const when = new Date(version.created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const current = version.version === app.state.version;
  const ontoggle = reporting(async () => changes.firstChild || fill(changes, await whatChanged(version, earlier)));
  return el(
    "div.version",
    { role: "group", "aria-label": `Version ${version.version}` },
    el(
      "details",
      { ontoggle },
      el("summary", el("strong", `${version.version} · `), source, el("span.hint", when)),
      changes,
    ),
    current
      ? el("span.badge", "current")
      : app.canWrite && button("Roll back", () => app.editor.rollBack(version.version), "quiet"),
  );
}

export function mountVersions(app) {
  const list = el("div.list");
  let [count, shownFor] = [AT_FIRST, undefined];
  const more = button("Show older", () => ((count *= 4), refresh()), "quiet");
  const refresh = coalesced(async () => {
    const versions = await get("versions").catch(ignoreOutage);
    if (!versions) return (shownFor = undefined);
    const entries = versions.slice(0, count).map((version, at) => entry(app, version, versions[at + 1]));
    fillList(list, entries.length ? entries : el("p.hint", "None yet."));
    more.hidden = versions.length <= count;
  });
  fill(byId("versions"), title("Versions", el("span.hint", "open one to see what changed")), list, more);
  app.on("state", ({ version }) => shownFor !== (shownFor = version) && refresh());
}
