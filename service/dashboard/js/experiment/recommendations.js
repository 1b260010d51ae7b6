// A sweep's advice: a row for each condition.

import { html } from "../dom.js";
import { number, roughly } from "../format.js";
import { column, optional, sortableTable } from "./table.js";

const enough = (seeds) => (seeds ? `about ${number(roughly(seeds))}` : "more");

const ADVICE = {
  winner: ({ name }) => `Use ${name}`,
  baseline: ({ name }) => `Use the baseline, ${name}`,
  control: ({ name }) => `${name} may be no better than a control`,
  undecided: ({ name, seeds_needed: seeds }) =>
    `${name} may be ahead by luck; try ${enough(seeds)} new seeds`,
};

const wrapped = (text) => html("div", { class: "words" }, text);

const describe = (condition) =>
  Object.entries(condition)
    .map(([name, value]) => `${name} = ${value}`)
    .join(", ");

const COLUMNS = [
  { title: "Condition", value: ({ at }) => at, cell: ({ condition }) => describe(condition) },
  column("Advice", null, (row) => ADVICE[row.outcome](row), wrapped),
  column("Total regret", "Of the arm that the advice names", (row) => row.total_regret),
  column("Baseline's", "The baseline's total regret", (row) => row.baseline_regret),
  optional(
    column("Does not clearly beat", null, (row) => row.unbeaten.join("; ") || null, wrapped),
  ),
];

/** Hidden unless the sweep has conditions. */
export function recommendationsTable() {
  const table = sortableTable("Advice for each condition");
  table.element.hidden = true;

  function show(recommendations) {
    const rows = recommendations.map((each, at) => ({ ...each, at }));
    table.element.hidden = !rows.some(({ condition }) => describe(condition));
    table.show(COLUMNS, [{ rows: table.element.hidden ? [] : rows }]);
  }

  return { element: table.element, show };
}
