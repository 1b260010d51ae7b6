// A sortable table with a row for each arm.

import { html, patch } from "../dom.js";
import { interval, number } from "../format.js";
import { armName } from "../widgets.js";

/** A column of one figure. `value(row)` is what it sorts by, and is null where undefined. */
export function column(title, hint, value, format = number) {
  return { title, hint, value, cell: (row) => format(value(row)) };
}

/** A column of means, each over its interval. */
export function estimateColumn(title, hint, estimate) {
  const value = (row) => estimate(row)?.mean ?? null;
  function cell(row) {
    const { ci_low: low = null, ci_high: high = null } = estimate(row) ?? {};
    return [number(value(row)), html("small", {}, interval(low, high))];
  }
  return { title, hint, value, cell };
}

/** A column that appears only if some row has a value for it. */
export const optional = (figure) => ({ ...figure, isOptional: true });

/** `armOf(row)` gives the arm that heads a row. */
export function armTable(name, armOf, columns) {
  const first = { title: "Arm", value: (row) => armOf(row).index };
  const table = html("table");
  let [rows, sortedBy, direction] = [[], first, 1];

  function sortBy(chosen) {
    direction = chosen === sortedBy ? -direction : 1;
    sortedBy = chosen;
    show(rows);
  }

  function compare(one, other) {
    const [a, b] = [sortedBy.value(one), sortedBy.value(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * ((a > b) - (a < b));
  }

  function header(each) {
    const order = each === sortedBy && (direction > 0 ? "ascending" : "descending");
    const button = html("button", { title: each.hint, onclick: () => sortBy(each) }, each.title);
    return html("th", { scope: "col", "aria-sort": order, "data-key": each.title }, button);
  }

  function line(row, figures) {
    const arm = armOf(row);
    const index = html("span", { class: "index" }, arm.index);
    return html(
      "tr",
      { "data-key": arm.index },
      html("th", { scope: "row" }, html("div", {}, index, armName(arm))),
      figures.map((each) => html("td", {}, each.cell(row))),
    );
  }

  function show(latest) {
    rows = latest;
    const isFilled = ({ value }) => rows.some((row) => value(row) !== null);
    const figures = columns.filter((each) => !each.isOptional || isFilled(each));
    patch(
      table,
      html("thead", {}, html("tr", {}, [first, ...figures].map(header))),
      html("tbody", {}, rows.toSorted(compare).map((row) => line(row, figures))),
    );
  }

  // It takes the focus so that the keyboard can scroll it.
  const frame = { class: "scroller", tabindex: 0, role: "group", "aria-label": name };
  return { element: html("div", frame, table), show };
}
