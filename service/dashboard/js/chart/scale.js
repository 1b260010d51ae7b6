// From data to pixels.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Maps 0…`most` onto the pixels `from`…`to`. What lies outside is held at the edge. */
export function linearScale(most, from, to) {
  const scale = (value) => from + clamp(value / most, 0, 1) * (to - from);
  scale.invert = (pixel) => ((pixel - from) / (to - from)) * most;
  return scale;
}

/** Round values from 0 to `most` or just beyond, in at most `steps` steps of `least` or more. */
export function ticks(most, steps, least = 0) {
  const rough = Math.max(most / steps, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  return Array.from({ length: Math.ceil(most / step - 1e-9) + 1 }, (_, at) => at * step);
}

/** The position in `values` of the one nearest to `target`. */
export function nearest(values, target) {
  const distance = (at) => Math.abs(values[at] - target);
  return values.reduce((best, _, at) => (distance(at) < distance(best) ? at : best), 0);
}
