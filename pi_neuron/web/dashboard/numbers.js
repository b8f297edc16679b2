// Numbers, for drawing and for reading.

export const clamp = (x, low = 0, high = 1) => Math.min(Math.max(x, low), high);
export const share = (x, [low, high]) => (high > low ? clamp((x - low) / (high - low)) : 0.5);
export const largest = (values) => values.reduce((most, x) => Math.max(most, Math.abs(x ?? 0)), 0);

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const x of values) if (Number.isFinite(x)) [low, high] = [Math.min(low, x), Math.max(high, x)];
  return low <= high ? [low, high] : [0, 1];
}

/** The next of 1, 2, 5, 10, 20, ... */
export function roundUp(x) {
  const decade = 10 ** Math.floor(Math.log10(x));
  return [1, 2, 5, 10].find((factor) => factor * decade >= x) * decade;
}

export function number(x, decimals) {
  if (!Number.isFinite(x)) return "–";
  const size = Math.abs(x);
  decimals ??= Number.isInteger(x) || size >= 1000 ? 0 : size >= 9.995 ? 1 : size >= 0.1 || size < 5e-4 ? 2 : 3;
  const text = size >= 1e7 ? size.toExponential(1) : size.toFixed(decimals);
  return x < 0 && Number(text) ? `−${text}` : text;
}

/** A number as people type it, with a point or a comma. NaN if it is none, or could be either of two, as "1,000". */
export function typedNumber(text) {
  const plain = text.trim().replace("−", "-");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(plain) || !/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(plain)) return NaN;
  return Number(plain.replace(",", "."));
}

export const signed = (x) => (x >= 5e-4 ? "+" : "") + number(x);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Formats the value of an input or output as its config describes it. */
export function reading(value, part) {
  if (!Number.isFinite(value)) return "–";
  if (part.switched && (value === 0 || value === 1)) return value ? "on" : "off";
  return part.unit ? `${number(value)} ${part.unit}` : number(value);
}

export function duration(seconds) {
  const whole = Math.ceil(seconds);
  if (whole < 60) return `${whole} s`;
  const [size, unit, rest] = whole < 3600 ? [60, "min", "s"] : [3600, "h", "min"];
  const left = Math.floor(((whole % size) * 60) / size);
  return `${Math.floor(whole / size)} ${unit}${left ? ` ${left} ${rest}` : ""}`;
}
