// Figures and times as text. Numbers are always written as in a spec, with a decimal point.

export const UNDEFINED = "–";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const TWO_DIGITS = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 2,
  roundingMode: "halfEven",
  useGrouping: false,
});
// Longer numbers were computed, and not written.
const LONGEST_WRITTEN = 14;
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function number(value) {
  if (value === null || value === undefined) return UNDEFINED;
  if (value === 0) return "0";
  const size = Math.abs(value);
  const text =
    size < 1e-4 || size >= 1e12
      ? Number(value.toPrecision(3)).toExponential()
      : (size >= 100 ? WHOLE : THREE_DIGITS).format(value);
  return text.replaceAll("-", "−");
}

/** As the service's conclusion rounds an estimate. */
export const roughly = (value) => Number(TWO_DIGITS.format(value));

/** A field's value, as one would write it in a spec. */
export function valueText(value) {
  if (typeof value === "number" && String(value).length > LONGEST_WRITTEN) return number(value);
  if (value?.constructor !== Object) return JSON.stringify(value);
  const given = Object.entries(value).filter(([, each]) => each !== null);
  return `{${given.map(([name, each]) => `${name}: ${valueText(each)}`).join(", ")}}`;
}

export const percent = (share) => (share === null ? UNDEFINED : `${number(100 * share)}%`);

export const interval = (low, high) =>
  low === null || number(low) === number(high) ? null : `${number(low)} to ${number(high)}`;

export const count = (amount, noun) => `${WHOLE.format(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const moment = (timestamp) => MOMENT.format(new Date(timestamp));

export function duration(seconds) {
  if (seconds < 1) return "under 1 s";
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

export function size(bytes) {
  return bytes < 1e6 ? `${number(bytes / 1e3)} kB` : `${number(bytes / 1e6)} MB`;
}

/** The API's details are clauses, such as "no experiment has this id". */
export function sentence(clause) {
  return clause.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/(?<![.?])$/, ".");
}

export const experimentName = ({ name, id }) => name.trim() || `Experiment ${id}`;

export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
