// Figures as text.

const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});
const precise = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const clock = new Intl.DateTimeFormat("en", {timeStyle: "medium", hourCycle: "h23"});

const orDash = (write) => (value) => (value == null ? "–" : write(value));

// Every digit, also of a BigInt.
export const count = orDash(whole.format);

export const figure = orDash((value) => (value < 1e4 ? precise : brief).format(value));

export const percent = orDash((share) => `${Math.round(100 * share)}%`);

export const timeOfDay = clock.format;

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const duration = orDash((seconds) => {
  if (seconds === 0) return "0\u00a0s";
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
    [1, "s"],
  ];
  const [size, unit] = units.find(([least]) => seconds >= (least > 1 ? 2 * least : 1)) ?? [0.001, "ms"];
  return `${precise.format(seconds / size)}\u00a0${unit}`;
});

export const bytes = orDash((size) => {
  const power = Math.min(Math.floor(Math.log2(Math.max(Number(size), 1)) / 10), 4);
  return `${precise.format(Number(size) / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
});

export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// About so many round values, which reach from `low` to `high` or a little beyond.
export function ticks(low, high, wanted) {
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({length: Math.ceil(high / step) - first + 1}, (_, i) =>
    Number(((first + i) * step).toPrecision(15)),
  );
}
