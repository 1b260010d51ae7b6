// Narrowing a figure to some of the arms, by their algorithm and their swept values.

import { html } from "../dom.js";
import { choice, field } from "../widgets.js";

/** `chosen()` gives the arms' indices, or null for all. */
export function armFilter({ arms, axes }, onChange) {
  function criterion(key, name, valueOf, text) {
    const groups = [...Map.groupBy(arms, valueOf).values()];
    const choices = groups.map((group, at) => [at, text(group[0], at)]);
    const menu = choice(`only-${key}`, [["", "all"], ...choices], onChange);
    return { control: groups.length > 1 && field(name, menu), members: () => groups[menu.value] };
  }

  const bySwept = ({ path, name, values }) =>
    criterion(
      path,
      name,
      (arm) => JSON.stringify(arm.params[path]),
      (_, at) => values[at],
    );
  const criteria = [
    criterion(
      "algorithm",
      "algorithm",
      (arm) => arm.algorithm,
      (arm) => arm.caption ?? arm.label,
    ),
    ...axes.filter(({ tuned }) => !tuned).map(bySwept),
  ];

  function chosen() {
    const sets = criteria.map(({ members }) => members()).filter(Boolean);
    if (!sets.length) return null;
    const left = arms.filter((arm) => sets.every((members) => members.includes(arm)));
    if (!left.length) throw new Error("no arm has all of the values that you have chosen");
    return left.map(({ index }) => index);
  }

  const controls = html(
    "div",
    { class: "row" },
    criteria.map(({ control }) => control),
  );
  const title = html("summary", { class: "muted" }, "Choose arms");
  const element = html("details", {}, title, html("div", { class: "bar" }, controls));
  element.open = criteria.some(({ members }) => members());
  return { element, chosen };
}
