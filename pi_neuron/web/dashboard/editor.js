// Keeps the page's copy of the model current, and makes every change to it: in turn, each with If-Match.
//
// A panel offers a model with `offerCandidate(app, place, label, model)` from preview.js. That fills `place` with a
// preview and Try, and remembers the digest that the person had seen. The trial's bar then has Keep and Revert.
// A panel with a picture of its own passes `{ replay: false }` as well, and gets the buttons alone.
//
// When a change fails a requirement, `app.refusal` becomes {requirement, verdict, inputs, outputs, error} and the
// event "refusal" fires. It fires again, with `app.refusal` null, when a later change succeeds.

import { ApiError, call, ignoreOutage, request } from "./api.js";
import { dismiss, notify } from "./notice.js";

const REMEMBERED = 64;
const SETTLING = 2000; // milliseconds for which states from before a change may still arrive
const OVERTAKEN = "The model changed meanwhile, by someone else or as a trial ended. Your change was not made.";

export class Editor {
  seconds = 30;
  #app;
  #own = JSON.parse(sessionStorage.getItem("own") ?? "[]"); // the digests that this tab made
  #alike = new Set(); // those that differ from the copy only by slider moves
  #unsent = new Map(); // JSON pointer to value
  #queue = Promise.resolve();
  #jobs = 0;
  #writing = false;
  #changedAt = -Infinity;

  constructor(app) {
    this.#app = app;
    app.on("state", (state) => {
      if (this.busy) return;
      if (!state.trial && this.#own.length && performance.now() > this.#changedAt + SETTLING) this.#remember([]);
      if (state.digest !== app.digest) this.#inTurn(() => this.#read(state.digest));
    });
  }

  get busy() {
    return this.#jobs > 0;
  }

  /** Whether a trial runs that this tab neither began nor took over. */
  get foreign() {
    const trial = this.#app.state?.trial;
    return Boolean(trial) && !this.#own.includes(trial.digest) && !this.#writing;
  }

  made(digest) {
    return this.#alike.has(digest);
  }

  takeOver() {
    if (this.#app.state.trial) this.#remember([this.#app.state.trial.digest]);
  }

  /** Moves that come while a request is in flight travel together in the next. */
  set(path, value) {
    const waiting = this.#unsent.size > 0;
    this.#unsent.set(path, value);
    if (!waiting) this.#change(() => this.#patch());
  }

  extend() {
    return this.#change(() => this.#patch());
  }

  tryModel(body) {
    return this.#replace("PUT", `model?trial=${this.seconds}s`, body);
  }

  keep() {
    return this.#replace("POST", "trial/confirm");
  }

  revert() {
    return this.#replace("DELETE", "trial");
  }

  rollBack(version) {
    return this.#replace("POST", "rollback", { version });
  }

  #inTurn(job) {
    this.#jobs++;
    return (this.#queue = this.#queue
      .then(job)
      .catch(reportError)
      .finally(() => this.#jobs--));
  }

  #change(write) {
    return this.#inTurn(async () => {
      const { state, digest } = this.#app;
      try {
        if (this.foreign)
          throw new ApiError(409, "Someone else's trial is running. Take it over, or wait for its end.");
        if (digest !== state.digest && !this.#own.includes(digest)) throw new ApiError(412);
        this.#writing = true;
        await write();
        dismiss();
        this.#app.setRefusal(null);
      } catch (error) {
        if (error.problem?.requirement !== undefined) this.#app.setRefusal(error.problem);
        this.#unsent.clear();
        notify(error.status === 412 ? OVERTAKEN : error.message);
      } finally {
        this.#writing = false;
      }
    });
  }

  async #send(method, path, body) {
    const { digest } = await call(method, path, { body, match: this.#app.digest });
    this.#changedAt = performance.now();
    this.#remember([...this.#own.slice(-REMEMBERED), digest]);
    return digest;
  }

  #replace(method, path, body) {
    return this.#change(async () => {
      await this.#read(await this.#send(method, path, body));
    });
  }

  async #patch() {
    const [app, moves] = [this.#app, [...this.#unsent]];
    this.#unsent.clear();
    const operations = moves.map(([path, value]) => ({ op: "replace", path, value }));
    if (!moves.length && app.model.checks) operations.push({ op: "replace", path: "/checks", value: app.model.checks });
    const digest = await this.#send("PATCH", `model?trial=${this.seconds}s`, operations);
    for (const [path, value] of moves) {
      const keys = path.split("/").slice(1);
      keys.slice(0, -1).reduce((part, key) => part[key], app.model)[keys.at(-1)] = value;
      delete app.model.checks; // as the daemon does
    }
    this.#alike = new Set([...this.#alike, app.digest].slice(-REMEMBERED));
    app.setModel(app.model, digest);
  }

  async #read(exists) {
    const app = this.#app;
    try {
      const response = exists ? await request("GET", "model") : null;
      const digest = response?.headers.get("ETag").match(/[0-9a-f]{64}/)[0] ?? null;
      const model = (await response?.json()) ?? null;
      if (digest === app.digest) return;
      this.#alike.clear();
      app.setModel(model, digest);
    } catch (error) {
      ignoreOutage(error);
    }
  }

  #remember(digests) {
    this.#own = digests;
    sessionStorage.setItem("own", JSON.stringify(digests));
  }
}
