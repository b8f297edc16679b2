// Tells a move of a range input from a scroll that began on it. Browsers move the thumb as soon as a finger lands.

const SLOP = 16; // pixels that a finger travels before its direction counts
const GLIDING = 150; // milliseconds after a scroll in which a touch is only meant to stop it

let scrolledAt = -Infinity;
addEventListener("scroll", () => (scrolledAt = performance.now()), { capture: true, passive: true });

/** Calls `onMove` for each value that the person means, and `onEnd` when they let go.
 * Returns a function that tells whether the track is held. */
export function watchTrack(track, { onMove, onEnd }) {
  let press = null; // its `kind` is "drag", "scroll" or, for a finger that has just landed, "unsure"

  function begin(down) {
    press?.over.abort();
    const own = { kind: down.pointerType === "touch" ? "unsure" : "drag", before: track.value };
    [press, own.over] = [own, new AbortController()];
    const listen = (name, listener) => addEventListener(name, listener, { signal: own.over.signal });
    const travel = ({ screenX, screenY }) => [Math.abs(screenX - down.screenX), Math.abs(screenY - down.screenY)];
    const gliding = performance.now() < scrolledAt + GLIDING;
    function decide(meant) {
      if (own.kind !== "unsure") return;
      own.kind = meant ? "drag" : "scroll";
      if (!meant) track.value = own.before;
      else if (track.value !== own.before) onMove();
    }
    listen("pointermove", (event) => {
      const [across, along] = travel(event);
      if (across > SLOP && across > 2 * along) decide(true);
    });
    listen("pointerup", (event) => decide(!gliding && Math.hypot(...travel(event)) <= SLOP));
    listen("pointercancel", () => decide(false));
    // The track's last events follow the end of the touch, so the press outlasts it by one task.
    const release = () => (own.over.abort(), setTimeout(() => press === own && (press = null)));
    const ends = own.kind === "drag" ? ["pointerup", "pointercancel"] : ["touchend", "touchcancel"];
    for (const name of ends) listen(name, release);
    listen("blur", () => (decide(false), release()));
  }

  const ifMeant = (listener) => () => {
    if (press?.kind === "scroll") track.value = press.before;
    else if (press?.kind !== "unsure") listener();
  };
  track.addEventListener("pointerdown", begin);
  track.addEventListener("input", ifMeant(onMove));
  track.addEventListener("change", ifMeant(onEnd));
  return () => press !== null;
}
