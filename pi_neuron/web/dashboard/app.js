// What the panels share, and the events by which they hear of changes:
// "open" (a new connection), "state", "lost", "model" (another or an edited one), "select" and "refusal".

export class App {
  state = null;
  model = null;
  digest = null; // of `model`, which may lead or trail the state for a moment
  refusal = null; // see editor.js
  selected = { layer: 0, index: 0 };
  #events = new EventTarget();

  constructor(config, functions) {
    this.config = config;
    this.functions = functions;
    this.canWrite = config.access === "write";
  }

  /** `options` are those of addEventListener. */
  on(name, listener, options) {
    this.#events.addEventListener(name, () => listener(this.state), options);
  }

  /** Like `on("state")`, at most once in so many seconds. */
  every(seconds, listener) {
    let due = 0;
    this.on("state", (state) => {
      if (performance.now() < due) return;
      due = performance.now() + seconds * 1000;
      listener(state);
    });
  }

  emit(name) {
    this.#events.dispatchEvent(new Event(name));
  }

  setModel(model, digest) {
    [this.model, this.digest] = [model, digest];
    if (model?.layers[this.selected.layer]?.biases[this.selected.index] === undefined)
      this.selected = { layer: 0, index: 0 };
    this.emit("model");
  }

  setRefusal(refusal) {
    if (refusal === this.refusal) return;
    this.refusal = refusal;
    this.emit("refusal");
  }

  select(layer, index) {
    this.selected = { layer, index };
    this.emit("select");
  }

  /** The live values inside `model`, or null if the state has none that belong to it. */
  get neurons() {
    const neurons = this.state?.neurons;
    return neurons && (neurons.digest === this.digest || this.editor.made(neurons.digest)) ? neurons : null;
  }
}
