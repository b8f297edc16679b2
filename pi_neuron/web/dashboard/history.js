// What the charts draw: the last ten minutes, which the stream keeps current, or a longer stretch from the daemon.

import { get, request } from "./api.js";

export const KEPT = 600; // seconds
const MOST_ROWS = 6500;
const BUCKETS = 400;
const STEPS = 600; // in a long stretch

/** The lowest, the highest and a missing point of each stretch of time, so that no spike or fault is lost. */
function thinned(points) {
  const buckets = new Map();
  for (const point of points) {
    const key = Math.floor((point[0] * BUCKETS) / KEPT);
    const kept = buckets.get(key) ?? buckets.set(key, {}).get(key);
    if (Number.isNaN(point[1])) kept.gap = point;
    else {
      if (!(point[1] >= kept.low?.[1])) kept.low = point;
      if (!(point[1] < kept.high?.[1])) kept.high = point;
    }
  }
  return [...buckets.values()].flatMap((kept) => Object.values(kept).sort(([a], [b]) => a - b));
}

/** Each row is a Map from a column of history.csv to its value, which is NaN for a fault. */
async function fetchRows(query) {
  const [header, ...lines] = (await (await request("GET", `history.csv?${query}`)).text()).trim().split(/\r?\n/);
  const columns = header.split(",");
  return lines.map((line) => new Map(line.split(",").map((cell, at) => [columns[at], parseFloat(cell)])));
}

/** Hours or days, in steps. It gives `times` and `points` as `History` does. */
export async function fetchStretch(seconds) {
  const every = seconds / STEPS;
  const rows = await fetchRows(`last=${seconds}s&every=${every}s`);
  const times = rows.map((row) => row.get("time"));
  const points = (name) =>
    rows.flatMap((row, at) => {
      // A step has its lowest and highest reading, so that no spike is lost.
      const values = row.has(`${name}.low`) ? [row.get(`${name}.low`), row.get(`${name}.high`)] : [row.get(name)];
      const lasts = row.get("time.step") ?? every;
      const isBreak = times[at + 1] - times[at] > lasts + every;
      const gap = isBreak ? [[times[at] + lasts, NaN]] : [];
      return [...values.map((value) => [times[at], value]), ...gap];
    });
  return { times, points, changes: [] };
}

export class History {
  times = [];
  changes = [];
  #series;

  constructor({ inputs, outputs }) {
    const columns = [...Object.keys(inputs), ...Object.keys(outputs).flatMap((name) => [name, `${name}.network`])];
    this.#series = new Map(columns.map((name) => [name, []]));
  }

  async seed() {
    const [coarse, fine] = await Promise.all([fetchRows(`last=${KEPT}s&every=1s`), fetchRows("last=60s&every=100ms")]);
    const earlier = [...coarse.filter((row) => row.get("time") < fine[0]?.get("time")), ...fine];
    const last = earlier.at(-1)?.get("time") ?? -Infinity;
    const overlap = this.times.filter((time) => time <= last).length;
    this.times.splice(0, overlap, ...earlier.map((row) => row.get("time")));
    for (const [name, values] of this.#series) values.splice(0, overlap, ...earlier.map((row) => row.get(name)));
  }

  async readChanges() {
    this.changes = await get("changes");
  }

  /** A loop that is down leaves a gap. */
  add({ time, inputs, outputs, loop }) {
    const add = (name, value) => this.#series.get(name).push(loop.ok ? (value ?? NaN) : NaN);
    const backwards = time < this.times.at(-1); // the wall clock was set
    const old = backwards
      ? this.times.length
      : Math.max(
          this.times.findIndex((each) => each > time - KEPT),
          this.times.length - MOST_ROWS,
          0,
        );
    for (const values of [this.times, ...this.#series.values()]) values.splice(0, old);
    this.times.push(time);
    for (const [name, { value }] of Object.entries(inputs)) add(name, value);
    for (const [name, { value, network }] of Object.entries(outputs)) {
      add(name, value);
      add(`${name}.network`, network);
    }
  }

  /** The [time, value] points since `from`, without those that lie within a level stretch. */
  points(name, from) {
    const values = this.#series.get(name);
    const points = [];
    for (const [at, time] of this.times.entries())
      if (time >= from && (!points.length || values[at] !== values[at - 1] || values[at] !== values[at + 1]))
        points.push([time, values[at]]);
    return points.length > 4 * BUCKETS ? thinned(points) : points;
  }
}
