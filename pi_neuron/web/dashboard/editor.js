// Keeps the page's copy of the model current, and makes every change to it: in turn, each with If-Match.
//
// A panel offers a model with `offerCandidate(app, place, label, model)` from preview.js. That fills `place` with a
// preview and Try, and remembers the digest that the person had seen. The trial's bar then has Keep and Revert.
// A panel with a picture of its own passes `{ replay: false }` as well, and gets the buttons alone.
//
// When a change fails a requirement, `app.refusal` becomes {requirement, verdict, inputs, outputs, error} and the
// event "refusal" fires. It fires again, with `app.refusal` null, when a later change succeeds.

import { ApiError, call, ignoreOutage, request } from "./api.js";
import { notify, notifyOf, withdraw } from "./notice.js";
import { owner } from "./session.js";

const REMEMBERED = 64;
const OVERTAKEN = "The model changed meanwhile, by someone else or as a trial ended. Your change was not made.";
const FOREIGN = "Someone else's trial is running, so nothing was changed. Take it over, or wait for its end.";

export class Editor {
  seconds = 30;
  /** How often the copy was replaced, and not just edited by sliders. */
  replacements = 0;
  /** Whether this page has asked to end its trial. The trial's bar resets it when it sees that end. */
  ended = false;
  #app;
  #surprises = 0; // the replacements that this page did not ask for
  #alike = new Set(); // the digests that differ from the copy only by slider moves
  #tried = new WeakMap(); // a candidate to its digest
  #batch = null; // the moves that the next request will carry, as JSON pointer to value
  #unanswered = new Map(); // the same for all moves that the copy does not have yet
  #queue = Promise.resolve();
  #jobs = 0;

  constructor(app) {
    this.#app = app;
    let loading = true; // loading the first model does not count as someone else's change
    app.on("state", (state) => {
      const asked = loading;
      loading = false;
      if (!this.busy && state.digest !== app.digest) this.#inTurn(() => this.#read(state.digest, asked));
    });
  }

  get busy() {
    return this.#jobs > 0;
  }

  /** Whether a trial runs that is someone else's. */
  get foreign() {
    const trial = this.#app.state?.trial;
    return Boolean(trial) && trial.owner !== owner;
  }

  /** What the page shows now. A change based on it is made only if no one else has changed the model since. */
  get seen() {
    return { digest: this.#app.digest, surprises: this.#surprises };
  }

  made(digest) {
    return this.#alike.has(digest);
  }

  /** The digest of a candidate, once it has been tried. */
  digestOf(model) {
    return this.#tried.get(model);
  }

  /** The value that `set` last gave this place, if the copy does not have it yet. */
  unanswered(path) {
    return this.#unanswered.get(path);
  }

  /** Sets one value in the model. Changes made while a request is in flight are sent together in the next. */
  set(path, value) {
    if (!this.#batch) {
      const [moves, { replacements }, { digest }] = [new Map(), this, this.#app];
      const write = () => {
        if (this.#batch === moves) this.#batch = null;
        // In a model that took this one's place, the same path is another weight.
        if (replacements !== this.replacements && digest !== this.#app.digest) throw new ApiError(412);
        return this.#patch(moves);
      };
      this.#change(write, { seen: null });
      this.#batch = moves;
    }
    this.#batch.set(path, value);
    this.#unanswered.set(path, value);
  }

  /** Starts the trial's timer again, with `seconds`. */
  extend() {
    return this.#change(() => this.#patch(new Map()));
  }

  takeOver() {
    // The length comes from the answer, since a move may be sent before the next state arrives.
    const take = async () => (this.seconds = (await call("POST", "trial/take")).trial.length);
    return this.#change(take, { seen: null });
  }

  tryModel(model, seen = this.seen, partial = false) {
    const write = async () =>
      this.#tried.set(model, await this.#replace("PUT", `model?trial=${this.seconds}s&partial=${partial}`, model));
    return this.#change(write, {
      seen,
      ifOvertaken: ["Try it in that one's place", () => this.tryModel(model, this.seen, partial)],
      ifPartial: ["Try it all the same", () => this.tryModel(model, seen, true)],
    });
  }

  keep() {
    return this.#endTrial("POST", "trial/confirm");
  }

  revert() {
    return this.#endTrial("DELETE", "trial");
  }

  rollBack(version, seen = this.seen, partial = false) {
    const afterRevert = async () => (await this.revert()) && this.rollBack(version);
    return this.#change(() => this.#replace("POST", `rollback?partial=${partial}`, { version }), {
      seen,
      ifPartial: ["Roll back all the same", () => this.rollBack(version, seen, true)],
      ifTrial: ["Revert it and roll back", afterRevert],
    });
  }

  #endTrial(method, path) {
    return this.#change(async () => {
      this.ended = true;
      try {
        await this.#replace(method, path);
      } catch (error) {
        this.ended = false;
        throw error;
      }
    });
  }

  #inTurn(job) {
    this.#jobs++;
    return (this.#queue = this.#queue
      .then(job)
      .catch(reportError)
      .finally(() => --this.#jobs || this.#unanswered.clear()));
  }

  /** Resolves to whether the change was made. `offers` are the buttons to show after a refusal, each as [text, action]. */
  #change(write, { seen = this.seen, ...offers } = {}) {
    const app = this.#app;
    this.#batch = null; // a later move must not travel ahead of this change
    return this.#inTurn(async () => {
      try {
        if (seen && seen.surprises !== this.#surprises && seen.digest !== app.digest) throw new ApiError(412);
        await write();
        withdraw(this);
        app.setRefusal(null);
        return true;
      } catch (error) {
        this.#explain(error, offers);
        return false;
      }
    });
  }

  /** Shows why a change failed. The daemon's advice names HTTP requests, so the page words its own. */
  #explain(error, { ifOvertaken, ifPartial, ifTrial }) {
    const { where, found, expected, requirement } = error.problem ?? {};
    const say = (message, options) => notify(message, { source: this, ...options });
    if (requirement !== undefined) this.#app.setRefusal(error.problem);
    if (where === "Trial-Owner" || (this.foreign && (error.status === 412 || where === "trial")))
      say(FOREIGN, { until: () => !this.foreign });
    else if (error.status === 412) say(OVERTAKEN, { offer: ifOvertaken });
    else if (where === "trial" && ifTrial)
      say("Your trial is still running.", { offer: ifTrial, until: (state) => !state.trial });
    else if (where === "trial") say("The trial had already ended, so nothing was changed.");
    else if (ifPartial && expected?.includes("?partial="))
      say(`Nothing was changed: ${found}. An omitted output rests at its safe value.`, { offer: ifPartial });
    else if (requirement !== undefined) say(`The change was refused: ${found}${expected ? `; ${expected}` : ""}.`);
    else notifyOf(error, this);
  }

  async #send(method, path, body) {
    return (await call(method, path, { body, match: this.#app.digest ?? "none" })).digest;
  }

  async #replace(method, path, body) {
    const digest = await this.#send(method, path, body);
    await this.#read(digest, true);
    return digest;
  }

  async #patch(moves) {
    const app = this.#app;
    const operations = [...moves].map(([path, value]) => ({ op: "replace", path, value }));
    if (!moves.size && app.model.checks) operations.push({ op: "replace", path: "/checks", value: app.model.checks });
    const digest = await this.#send("PATCH", `model?trial=${this.seconds}s`, operations);
    for (const [path, value] of moves) {
      const keys = path.split("/").slice(1);
      keys.slice(0, -1).reduce((part, key) => part[key], app.model)[keys.at(-1)] = value;
      delete app.model.checks; // as the daemon does
    }
    this.#alike = new Set([...this.#alike, app.digest].slice(-REMEMBERED));
    app.setModel(app.model, digest);
  }

  /** Fetches the running model, which should have the digest `expected`. */
  async #read(expected, asked) {
    const app = this.#app;
    try {
      // A state with no model may be older than the page's first change, so ask again.
      const isRunning = expected ?? (await call("GET", "state")).digest;
      const response = isRunning ? await request("GET", "model") : null;
      const digest = response?.headers.get("ETag").match(/[0-9a-f]{64}/)[0] ?? null;
      const model = (await response?.json()) ?? null;
      if (digest === app.digest) return;
      this.replacements++;
      if (!asked || digest !== expected) this.#surprises++;
      this.#alike.clear();
      app.setModel(model, digest);
    } catch (error) {
      ignoreOutage(error);
    }
  }
}
