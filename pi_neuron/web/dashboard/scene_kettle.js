// A kettle in section: its water, the element below and the probe in it.

import { setAttributes, setLevel, setText, svg } from "./dom.js";
import { number, share } from "./numbers.js";

const BOILING = 100;
const degrees = (value) => `${number(value, 1)} °C`;

export function kettleScene() {
  const element = "M158 158h9l6-9 9 14 9-14 9 14 9-14 9 14 9-14 6 9h9";
  const pot = "M148 50h104l14 112q1 12-11 12h-110q-12 0-11-12z";
  const water = svg("path.water", { d: "M145 76q14-5 28 0t27 0t28 0t27 0l11 86q1 12-11 12h-110q-12 0-11-12z" });
  const steam = svg("path.steam", { d: "M104 48q-8-9 0-18t0-18M118 44q-8-9 0-18t0-18" });
  const bubbles = svg("path.bubbles", { d: "M166 138h0M184 132h0M204 140h0M220 134h0M174 92h0M154 118h0M246 140h0" });
  const heat = svg("g", svg("ellipse.halo.hot", { cx: 200, cy: 156, rx: 48, ry: 10 }));
  heat.append(svg("path.coil", { d: element }), svg("path.coil.hot", { d: element }));
  const [inWater, atProbe, power] = [
    svg("text.large", { x: 192, y: 120 }),
    svg("text", { x: 342, y: 46 }),
    svg("text", { x: 66, y: 168 }),
  ];
  return {
    node: svg(
      "svg.scene.kettle",
      { viewBox: "0 0 400 196", role: "img", "aria-label": "A kettle with an element and a probe" },
      steam,
      water,
      bubbles,
      heat,
      svg("path.pot", { d: `${pot}M146 68l-26-12-10 6 31 46M255 70h26q14 0 14 14v40q0 14-14 14h-18M192 42h16M130 183h140` }),
      svg("path.cable", { d: "M240 84V36q0-10 10-10h62" }),
      svg("path.probe", { d: "M240 84v26" }),
      svg("text.label", { x: 342, y: 29 }, "probe"),
      svg("text.label", { x: 66, y: 151 }, "element"),
      [inWater, atProbe, power],
    ),
    show({ scene }) {
      const warmth = share(scene.water, [scene.room, BOILING]);
      setLevel(water, warmth);
      setLevel(heat, scene.element);
      setAttributes(steam, { opacity: share(warmth, [0.3, 1]).toFixed(2) });
      setAttributes(bubbles, { opacity: scene.element });
      setText(inWater, degrees(scene.water));
      setText(atProbe, degrees(scene.probe));
      setText(power, `${Math.round(100 * scene.element)}%`);
      return `room ${degrees(scene.room)}`;
    },
  };
}
