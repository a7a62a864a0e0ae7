// Numbers and times as people read them. An absent value is a dash.

const formatter = (options) => {
  const format = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value === null || value === undefined ? "–" : format.format(value));
};

export const whole = formatter({ maximumFractionDigits: 0 });
export const percent = formatter({ style: "percent", maximumFractionDigits: 0 });
export const finePercent = formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const ratio = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });

const tenths = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const cents = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const fewDigits = formatter({ maximumSignificantDigits: 4 });
const scientific = formatter({ notation: "scientific", maximumSignificantDigits: 3 });
const compact = formatter({ notation: "compact", maximumSignificantDigits: 4 });

export function number(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return scientific(value);
  return size >= 1000 ? whole(value) : fewDigits(value);
}

/** For an axis, where room is short. */
export const brief = (value) => (Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 ? compact(value) : number(value));

export function money(value) {
  const size = Math.abs(value);
  return size >= 1000 || (size > 0 && size < 0.1) ? number(value) : cents(value);
}

export const times = (value) => `${tenths(value)}×`;
export const signed = (format) => (value) => (value > 0 ? "+" : "") + format(value);
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const quoted = (name) => `“${name}”`;

export function listed(names, most = 4) {
  const shown = names.length > most ? [...names.slice(0, most - 1), `${whole(names.length - most + 1)} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

export const moment = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The model keeps a date as days since 1970. */
export const day = (days) => new Date(days * 86_400_000).toISOString().slice(0, 10);

export function duration(from, until) {
  const seconds = (new Date(until) - new Date(from)) / 1000;
  return seconds < 100 ? `${tenths(seconds)} s` : `${whole(seconds / 60)} min`;
}
