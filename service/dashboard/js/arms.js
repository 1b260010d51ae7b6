// Naming arms.

import { html } from "./dom.js";
import { shorten } from "./format.js";

const LONGEST_VALUE = 60;

/** The index of the first arm that this one is. Arms repeat where a sweep is not about them. */
export const original = (arm) => arm.repeats ?? arm.index;

export const shownOnce = (arms) => arms.filter((arm) => original(arm) === arm.index);

/** A path's last field, unless another of `paths` ends alike. */
export function shortPath(path, paths) {
  const field = (each) => each.split(".").at(-1);
  return paths.some((other) => other !== path && field(other) === field(path)) ? path : field(path);
}

/** The values of `paths` in `params`, such as "c = 0.1, states = 5". */
export function describeValues(params, paths = Object.keys(params)) {
  const text = (value) => shorten(JSON.stringify(value), LONGEST_VALUE);
  return paths.map((path) => `${shortPath(path, paths)} = ${text(params[path])}`).join(", ");
}

/** The swept values that an arm used, but for those of the paths in `known`. */
export function sweptValues({ params, unused_params: unused }, known = []) {
  const tells = (path) => !unused.includes(path) && !known.includes(path);
  return describeValues(params, Object.keys(params).filter(tells));
}

export function armName(arm, known) {
  const values = sweptValues(arm, known);
  return html("span", { class: "arm" }, arm.label, values ? html("small", {}, values) : null);
}

/** Choices for a menu. */
export const armChoices = (arms) =>
  shownOnce(arms).map((arm) => [
    arm.index,
    [arm.label, sweptValues(arm)].filter(Boolean).join(", "),
  ]);

/** Whose table to take home: the recommended arm's, or else the one with the best last policy. */
export function armToKeep({ summary, comparison }) {
  const withTables = summary.arms.filter((arm) => arm.policy_regret);
  const recommended = withTables.filter((arm) => comparison.recommended_arms.includes(arm.index));
  const byLoss = (one, other) => one.policy_regret.mean - other.policy_regret.mean;
  return recommended[0] ?? withTables.toSorted(byLoss)[0];
}
