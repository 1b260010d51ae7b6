// A sortable table, whose rows may come in groups.

import { html, patch, svg } from "../dom.js";
import { interval, number, UNDEFINED } from "../format.js";

/** A column of one figure. `value(row)` is what it sorts by, and is null where undefined. */
export function column(title, hint, figure, format = number) {
  const value = (row) => figure(row) ?? null;
  return { title, hint, value, cell: (row) => format(value(row)) };
}

/** A column of means, each over its interval. */
export function estimateColumn(title, hint, estimate) {
  const value = (row) => estimate(row)?.mean ?? null;
  function cell(row) {
    const { ci_low: low = null, ci_high: high = null } = estimate(row) ?? {};
    return html("span", {}, number(value(row)), html("small", {}, interval(low, high)));
  }
  return { title, hint, value, cell };
}

/** A column that appears only if some row has a value for it. */
export const optional = (figure) => ({ ...figure, isOptional: true });

/** A column that also draws each value as a bar, against the longest of its group. */
export function withBar(figure) {
  function cell(row, group) {
    const longest = group.reduce((most, each) => Math.max(most, figure.value(each)), 0);
    return barBeside(figure.cell(row), figure.value(row) / (longest || 1));
  }
  return { ...figure, cell };
}

/** `length` is from 0 to 1. */
export function barBeside(content, length) {
  const bar = svg("rect", { width: `${100 * Math.max(length, 0)}%`, height: "100%", rx: 2 });
  return html("div", { class: "with-bar" }, svg("svg", { "aria-hidden": "true" }, bar), content);
}

/** A phone shows the label above the figure, and leaves out a cell that has none. */
function labelled(label, content) {
  const cell = html("td", { "data-label": label }, content);
  cell.classList.toggle("blank", cell.textContent === UNDEFINED);
  return cell;
}

/**
 * `show(columns, groups)` takes groups of `{ title, rows }`, and sorts within each. The first
 * column heads the rows, and its value tells them apart. A row that `isMarked` stands out.
 */
export function sortableTable(name) {
  const table = html("table");
  let [columns, groups, sortedBy, direction] = [[], [], null, 1];

  const sorting = () => columns.find(({ title }) => title === sortedBy) ?? columns[0];

  function sortBy(title) {
    direction = title === sorting().title ? -direction : 1;
    sortedBy = title;
    show(columns, groups);
  }

  function sorted(rows) {
    const { value } = sorting();
    return rows.toSorted((one, other) => {
      const [a, b] = [value(one), value(other)];
      if (a === null || b === null) return (a === null) - (b === null);
      return direction * ((a > b) - (a < b));
    });
  }

  function header({ title, hint }) {
    const order = title === sorting().title && (direction > 0 ? "ascending" : "descending");
    const button = html("button", { title: hint, onclick: () => sortBy(title) }, title);
    return html("th", { scope: "col", "aria-sort": order, "data-key": title }, button);
  }

  function body({ title, rows }, [first, ...figures]) {
    const line = (row) =>
      html(
        "tr",
        { "data-key": first.value(row), class: row.isMarked && "marked" },
        html("th", { scope: "row" }, html("div", {}, first.cell(row))),
        figures.map((each) => labelled(each.title, each.cell(row, rows))),
      );
    const spanning = { scope: "rowgroup", colspan: figures.length + 1 };
    const head = html("tr", { class: "group" }, html("th", spanning, html("div", {}, title)));
    return html("tbody", {}, title ? head : null, sorted(rows).map(line));
  }

  function show(latestColumns, latestGroups) {
    const rows = latestGroups.flatMap((group) => group.rows);
    const isFilled = ({ value }) => rows.some((row) => value(row) !== null);
    columns = latestColumns.filter((each) => !each.isOptional || isFilled(each));
    groups = latestGroups;
    const head = html("thead", {}, html("tr", {}, columns.map(header)));
    patch(
      table,
      head,
      groups.map((group) => body(group, columns)),
    );
  }

  // It takes the focus so that the keyboard can scroll it.
  const frame = { class: "scroller", tabindex: 0, role: "group", "aria-label": name };
  return { element: html("div", frame, table), show };
}
