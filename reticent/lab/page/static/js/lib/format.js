// Numbers, times and names, as a person reads them.

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const number = (value, digits = 2) => value.toLocaleString("en", { maximumFractionDigits: digits });
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const words = (name) => name.replace("pseudo_", "").replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const listed = (...parts) => parts.filter(Boolean).join(" · ");
export const titleOf = ({ title, chat, key }) => title || chat || key;
export const cost = (amount) => number(amount, amount < 1 ? 4 : 2);

/** With a decimal near either end, where rounding would say "none" or "all". */
export const percent = (share) => `${number(100 * share, share < 0.1 || share > 0.99 ? 1 : 0)}%`;

export function duration(seconds) {
  if (seconds < 120) return `${number(seconds, seconds < 10 ? 1 : 0)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${number(seconds / 86_400, 0)} days`;
}

let inUtc = false;

const labels = {};

/** The plain words for the model's features come with the data. */
export const setLabels = (given) => Object.assign(labels, given);
export const labelOf = (feature) => labels[feature] ?? words(feature);

/** A log is shown in UTC, as the command line shows it. A running bot is shown in the reader's own time. */
export function showUtc(wanted) {
  inUtc = wanted;
}

/** The time on the clock that is shown, as if that were UTC. */
const shifted = (ts) => (inUtc ? ts : ts - 60 * new Date(ts * 1000).getTimezoneOffset());
const format = (options) => {
  const formatter = new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
  return (ts) => formatter.format(shifted(ts) * 1000);
};

export const zone = () => (inUtc ? "UTC" : Intl.DateTimeFormat().resolvedOptions().timeZone);
export const dayNumber = (ts) => Math.floor(shifted(ts) / 86_400);
export const time = format({ timeStyle: "medium" });
export const minute = format({ timeStyle: "short" });
export const date = format({ day: "numeric", month: "short", year: "numeric" });
export const shortDate = format({ day: "numeric", month: "short" });
export const longDate = format({ dateStyle: "full" });
export const moment = (ts) => `${date(ts)}, ${time(ts)}`;

export function period(from, to) {
  const sameDay = dayNumber(from) === dayNumber(to);
  return sameDay ? `${minute(from)} to ${minute(to)}` : `${shortDate(from)} to ${shortDate(to)}`;
}

export function ago(ts) {
  const seconds = Date.now() / 1000 - ts;
  if (seconds < -60 || seconds > 7 * 86_400) return date(ts);
  return seconds < 10 ? "just now" : `${duration(seconds)} ago`;
}
