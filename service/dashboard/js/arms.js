// Naming arms.

import { html } from "./dom.js";
import { shorten, valueText } from "./format.js";

const LONGEST_VALUE = 60;

/** The index of the first arm that this one is. Arms repeat where a sweep is not about them. */
export const original = (arm) => arm.repeats ?? arm.index;

export const shownOnce = (arms) => arms.filter((arm) => original(arm) === arm.index);

/** Its shortest ending that starts with a name, and that no other path has, nor K's. */
export function shortPath(path, paths) {
  const rivals = [...paths, "episodes"].filter((other) => other !== path);
  const endings = path.split(".").map((_, at, parts) => parts.slice(at).join("."));
  const tells = (ending) =>
    /^[a-z_]/i.test(ending) && !rivals.some((other) => `.${other}`.endsWith(`.${ending}`));
  return endings.findLast(tells) ?? path;
}

/** The values of `paths` in `params`, such as "c = 0.1, states = 5". */
export function describeValues(params, paths = Object.keys(params)) {
  const text = (value) => shorten(valueText(value), LONGEST_VALUE);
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

/** The index of the arm that has this role in an assessment. */
export const armOf = ({ ways }, role) => ways.findIndex((way) => way.role === role);

export const armsWithTables = ({ summary }) => summary.arms.filter((arm) => arm.policy_regret);

/** Whose table to take home: an assessment's best; or the recommended arm's; or the best last. */
export function armToKeep({ summary, comparison }) {
  const { advice } = comparison;
  if (advice) return summary.arms[armOf(advice, advice.best_table)];
  const withTables = armsWithTables({ summary });
  const recommended = withTables.filter((arm) => comparison.recommended_arms.includes(arm.index));
  const byLoss = (one, other) => one.policy_regret.mean - other.policy_regret.mean;
  return recommended[0] ?? withTables.toSorted(byLoss)[0];
}
