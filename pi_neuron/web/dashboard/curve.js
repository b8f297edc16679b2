// A neuron's transfer curve, with its operating point and the slope there. The daemon supplies the curve.

import { coalesced, get, ignoreOutage } from "./api.js";
import { el, setText } from "./dom.js";
import { extent, number, roundUp } from "./numbers.js";
import { Plot } from "./plot.js";

export function curveView(functions) {
  const plot = new Plot("Transfer curve");
  const [axes, area, curve, tangent, dot] = [
    plot.line("axis"),
    plot.area("input"),
    plot.line("input"),
    plot.line("tangent"),
    plot.dot(),
  ];
  const [from, to] = [el("span"), el("span")];
  const node = el("figure.curve", plot.node, el("div.scale", from, el("span", "sum"), to));
  let [asked, widest] = [null, 0];

  const load = coalesced(async (query) => {
    const { net, out } = await get("curve", query);
    const [low, high] = extent([0, ...out]);
    [plot.x, plot.y] = [
      [-query.reach, query.reach],
      [low - 0.1 * (high - low), high + 0.1 * (high - low)],
    ];
    const points = net.map((x, at) => [x, out[at]]);
    curve(points);
    area(points);
    axes([[-query.reach, 0], [query.reach, 0], [], [0, plot.y[0]], [0, plot.y[1]]]);
    setText(from, number(-query.reach));
    setText(to, number(query.reach));
  });

  return {
    node,
    show({ name, parameter }, gain, { net, out, slope }) {
      node.hidden = functions[name].whole_layer; // one neuron's sum does not decide its output
      if (node.hidden) return;
      widest = Math.max(widest, Math.abs(net ?? 0));
      const reach = roundUp(Math.min(Math.max(1.05 * widest, 4 / Math.max(Math.abs(gain), 0.01)), 1e6));
      const query = { name, gain, reach, ...(parameter !== undefined && { parameter }) };
      if (asked !== (asked = JSON.stringify(query))) load(query).catch(ignoreOutage);
      dot(net, out);
      const [width, height] = [plot.x[1] - plot.x[0], plot.y[1] - plot.y[0]];
      const run = Math.min(0.12 * width, (0.25 * height) / Math.abs(slope));
      // Each end stops at the frame, where clamping would tilt the line.
      const end = (side) => {
        const room = side * slope > 0 ? plot.y[1] - out : out - plot.y[0];
        const step = side * Math.max(Math.min(run, room / Math.abs(slope), plot.x[1] - side * net), 0);
        return [net + step, out + slope * step];
      };
      tangent(Number.isFinite(slope) ? [end(-1), end(1)] : []);
    },
  };
}
