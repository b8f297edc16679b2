// Requests to the daemon.

import { owner, signOut, token } from "./session.js";

const PATIENCE = 60_000;

/** `problem` is the body of the daemon's answer. */
export class ApiError extends Error {
  constructor(status, message, problem = {}) {
    super(message);
    this.status = status;
    this.problem = problem;
  }
}

function refuseToken() {
  signOut("That token is not valid, or no longer.");
  return new Promise(() => {}); // the page is reloading
}

/** `body` is a Blob or anything that JSON can hold. `match` is the digest for If-Match. */
export async function request(method, path, { body, match, signal = AbortSignal.timeout(PATIENCE) } = {}) {
  if (/[^ -~]/.test(token)) return refuseToken();
  const headers = { Authorization: `Bearer ${token}`, "Trial-Owner": owner, ...(match && { "If-Match": `"${match}"` }) };
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`/api/${path}`, { method, headers, body: content, signal, cache: "no-store" }).catch(
    () => {
      throw new ApiError(0, "The daemon did not answer.");
    },
  );
  if (response.status === 401) return refuseToken();
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.error ?? `The daemon answered ${response.status}.`, problem);
}

export async function call(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => call("GET", query ? `${path}?${new URLSearchParams(query)}` : path);

/** Ignores a failed request that will be repeated anyway. The alarms already report a lost connection. */
export function ignoreOutage(error) {
  if (!(error instanceof ApiError || (error instanceof TypeError && /fetch|network|load/i.test(error.message))))
    throw error;
}

/** Wraps an async function so that one call runs at a time, and only the latest of those waiting follows it. */
export function coalesced(work) {
  let [running, waiting] = [null, null];
  async function drain() {
    try {
      while (waiting) {
        const parameters = waiting;
        waiting = null;
        await work(...parameters);
      }
    } finally {
      running = null;
    }
  }
  return (...parameters) => {
    waiting = parameters;
    return (running ??= drain());
  };
}
