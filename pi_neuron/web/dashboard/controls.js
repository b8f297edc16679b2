// Controls that follow a live value, but never while they are in use. Each gives {node, show(value)}.

import { button, el, setAttributes } from "./dom.js";

const GRACE = 700; // milliseconds in which the daemon's answer to a move may still be on its way

/** Few enough digits for the box. */
export function short(value) {
  const size = Math.abs(value);
  return String(Number(value.toPrecision(size >= 1000 ? 7 : size >= 1 ? 4 : size >= 0.1 ? 3 : 2)));
}

/** A slider beside a box to type in. With `onRelease`, a drag is reported only at its end.
 * `stretches` widens the range to hold a value. `followsInFocus` suits a value that seldom changes by itself. */
export function slider(label, range, onValue, { onRelease = false, stretches = false, followsInFocus = false } = {}) {
  const track = el("input", { type: "range", "aria-label": label });
  const box = el("input", { type: "number", step: "any", "aria-label": `${label}, as a number` });
  let [held, typing, movedAt] = [false, false, -Infinity];

  function setRange([low, high]) {
    range = [low, high];
    const step = 10 ** Math.floor(Math.log10((high - low) / 100 || 1));
    const tidy = (value) => Number(value.toPrecision(12));
    setAttributes(track, {
      min: tidy(Math.ceil(tidy(low / step)) * step),
      max: tidy(Math.floor(tidy(high / step)) * step),
      step: tidy(step),
    });
  }
  function report(value) {
    movedAt = performance.now();
    onValue(value);
  }
  setRange(range);
  setAttributes(track, {
    onpointerdown() {
      held = true;
      const done = new AbortController();
      const release = () => ((held = false), done.abort());
      for (const name of ["pointerup", "pointercancel", "blur"])
        addEventListener(name, release, { signal: done.signal });
    },
    oninput() {
      box.value = track.value;
      if (!onRelease) report(track.valueAsNumber);
    },
    onchange: () => onRelease && report(track.valueAsNumber),
  });
  setAttributes(box, {
    oninput: () => (typing = true),
    onblur: () => (typing = false),
    onchange() {
      if (!Number.isFinite(box.valueAsNumber)) return;
      typing = false;
      track.value = box.value;
      report(box.valueAsNumber);
    },
  });

  return {
    node: el("div.slider", track, box),
    show(value) {
      if (held || typing || value == null || performance.now() < movedAt + GRACE) return;
      if (stretches && (value < range[0] || value > range[1]))
        setRange([Math.min(range[0], value), Math.max(range[1], value)]);
      track.value = value;
      if (box.value !== short(value) && (followsInFocus || document.activeElement !== box)) box.value = short(value);
    },
  };
}

/** A row of buttons, from [value, text] pairs, of which one is pressed. */
export function segments(label, options, onValue) {
  const buttons = options.map(([value, text]) => button(text, () => onValue(value)));
  return {
    node: el("div.segments", { role: "group", "aria-label": label }, buttons),
    show: (value) =>
      buttons.forEach((each, at) => setAttributes(each, { "aria-pressed": String(options[at][0] === value) })),
  };
}

/** The control that suits an input or output of the config. */
export function controlFor(label, part, range, onValue, options) {
  return part.switched
    ? segments(
        label,
        [
          [0, "Off"],
          [1, "On"],
        ],
        onValue,
      )
    : slider(label, range, onValue, options);
}

/** A control for an output that only holds a choice, in `value`. */
export function outputChoice(label, part) {
  const range = part.limits ?? part.range ?? [0, 1];
  const control = controlFor(label, part, range, (value) => control.show((control.value = value)));
  control.show((control.value = part.switched ? part.safe : Math.min(Math.max(part.safe, range[0]), range[1])));
  return control;
}
