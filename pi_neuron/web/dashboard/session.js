// The token, from the sign-in link or the form, and the tab's name as an owner of trials. Both last as long as the tab.

import { byId, setText } from "./dom.js";

function takeFromLink() {
  const found = /^#token=(.+)/.exec(location.hash);
  if (!found) return false;
  history.replaceState(null, "", location.pathname);
  sessionStorage.setItem("token", new URLSearchParams(`t=${found[1].replaceAll("+", "%2B")}`).get("t"));
  return true;
}

takeFromLink();
addEventListener("hashchange", () => takeFromLink() && location.reload());

export const token = sessionStorage.getItem("token");

/** A new tab takes the name of the last one that was closed, so that its person still owns their trial. */
function nameThisTab() {
  const left = localStorage.getItem("owner");
  const name = sessionStorage.getItem("owner") ?? left ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
  sessionStorage.setItem("owner", name);
  addEventListener("pageshow", () => localStorage.getItem("owner") === name && localStorage.removeItem("owner"));
  addEventListener("pagehide", () => localStorage.setItem("owner", name));
  return name;
}

export const owner = nameThisTab();

export function signOut(reason = "") {
  sessionStorage.removeItem("token");
  sessionStorage.setItem("reason", reason);
  location.reload();
}

export function offerSignIn() {
  setText(byId("sign-in-problem"), sessionStorage.getItem("reason") ?? "");
  sessionStorage.removeItem("reason");
  byId("sign-in").hidden = false;
  byId("token").focus();
  byId("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", byId("token").value.trim());
    location.reload();
  });
}
