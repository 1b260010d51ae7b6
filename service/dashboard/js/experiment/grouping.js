// The ways to group the arms of a sweep, the most telling first.

import { describeValues, shortPath } from "../arms.js";

const NONE = { key: "none", name: "nothing", paths: [], of: () => "", title: () => "" };

/** Each is `{ key, name, paths, of(arm), title(arm) }`. A group's title gives its `paths`. */
export function groupings({ arms, axes }) {
  const swept = Object.keys(arms[0].params);
  const byPaths = (paths) => ({
    key: paths.join(),
    name: paths.map((path) => shortPath(path, swept)).join(" and "),
    paths,
    of: (arm) => JSON.stringify(paths.map((path) => arm.params[path])),
    title: (arm) => describeValues(arm.params, paths),
  });
  const byAlgorithm = {
    key: "algorithm",
    name: "algorithm",
    paths: [],
    of: (arm) => arm.algorithm,
    title: (arm) => arm.label,
  };
  // Arms compete only within a condition.
  const byCondition = byPaths(axes.filter((axis) => axis.condition).map((axis) => axis.path));
  const all = [byCondition, byAlgorithm, ...swept.map((path) => byPaths([path])), byPaths(swept)];
  const distinct = [...new Map(all.map((each) => [each.key, each])).values()];

  function divides({ of }) {
    const groups = new Set(arms.map(of)).size;
    return groups > 1 && groups < arms.length;
  }
  return [...distinct.filter(divides), NONE];
}
