// Controls that follow a live value, but never while they are in use. Each gives {node, show(value)}.

import { button, el, setAttributes } from "./dom.js";
import { notify, withdraw } from "./notice.js";
import { typedNumber } from "./numbers.js";
import { watchTrack } from "./track.js";

const GRACE = 700; // milliseconds in which the daemon's answer to a move may still be on its way

/** Rounds a number so that it fits the box. */
export function short(value) {
  const size = Math.abs(value);
  return String(Number(value.toPrecision(size >= 1000 ? 7 : size >= 1 ? 4 : size >= 0.1 ? 3 : 2)));
}

/** A slider beside a box to type in. With `onRelease`, a drag is reported only at its end.
 * `stretches` widens the range to hold a value. `followsInFocus` suits a value that seldom changes by itself. */
export function slider(label, range, onValue, { onRelease = false, stretches = false, followsInFocus = false } = {}) {
  const track = el("input", { type: "range", "aria-label": label });
  // A number input would drop the comma of "0,5", and change under the mouse wheel.
  const box = el("input.number", { role: "spinbutton", autocomplete: "off", "aria-label": `${label}, as a number` });
  if (range[0] >= 0 && !stretches) box.inputMode = "decimal"; // that keypad may have no minus
  let [typing, movedAt, accepted] = [false, -Infinity, ""];

  function setRange([low, high]) {
    const step = 10 ** Math.floor(Math.log10((high - low) / 100 || 1));
    const tidy = (value) => Number(value.toPrecision(12));
    setAttributes(track, {
      min: tidy(Math.ceil(tidy(low / step)) * step),
      max: tidy(Math.floor(tidy(high / step)) * step),
      step: tidy(step),
    });
  }
  function report(value) {
    [movedAt, accepted] = [performance.now(), box.value];
    withdraw(box);
    onValue(value);
  }
  function commit() {
    const value = typedNumber(box.value);
    typing = false;
    if (Number.isFinite(value)) {
      box.value = track.value = value;
      return report(value);
    }
    if (box.value.trim())
      notify(`${label}: "${box.value}" is not a clear number, so it was not used. Type it like 0.5 or 1000.`, {
        source: box,
      });
    box.value = accepted;
  }
  setRange(range);
  const isHeld = watchTrack(track, {
    onMove() {
      box.value = track.value;
      if (!onRelease) report(track.valueAsNumber);
    },
    onEnd: () => onRelease && report(track.valueAsNumber),
  });
  setAttributes(box, {
    oninput: () => (typing = true),
    onblur: () => (typing = false),
    onchange: commit,
    onkeydown(event) {
      const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!steps) return;
      event.preventDefault();
      box.value = Number(((typedNumber(box.value) || 0) + steps * track.step).toPrecision(12));
      commit();
    },
  });

  return {
    node: el("div.slider", track, box),
    show(value) {
      if (isHeld() || typing || value == null || performance.now() < movedAt + GRACE) return;
      if (stretches) setRange([Math.min(range[0], value), Math.max(range[1], value)]);
      track.value = value;
      accepted = short(value);
      if (box.value !== accepted && (followsInFocus || document.activeElement !== box)) box.value = accepted;
    },
  };
}

/** A row of buttons, from [value, text] pairs, of which one is pressed. */
export function segments(label, options, onValue) {
  const buttons = options.map(([value, text]) => button(text, () => onValue(value), null, { repeats: true }));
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
