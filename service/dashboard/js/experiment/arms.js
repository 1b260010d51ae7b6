// Each arm's figures and verdict, grouped by what was swept, with the best marked.

import { armName, original } from "../arms.js";
import { html, patch } from "../dom.js";
import { badge, caption, card, choice, field, isUnfinished } from "../widgets.js";
import { COLUMN_SETS } from "./columns.js";
import { groupings } from "./grouping.js";
import { sortableTable } from "./table.js";

const TOO_EARLY = "Verdicts wait until the experiment has ended: peeking inflates false ones.";
const ALONE = "With one algorithm, choose one of its arms as the baseline to get verdicts.";

export function armsCard({ spec, arms }, baseline) {
  const sets = Object.entries(COLUMN_SETS).map(([key, { title }]) => [key, title]);
  const figures = choice("figures", sets, draw);
  const figuresField = field("Show", figures);
  const table = sortableTable("Figures by arm");
  const explanation = caption();
  let reports, ways, grouping;

  function offerGroupings() {
    ways = groupings(reports.summary);
    const choices = ways.map(({ key, name }) => [key, name]);
    grouping = choice("group", choices, draw);
    if (ways.length > 1) figuresField.before(field("Group by", grouping));
  }

  function draw() {
    if (!reports) return;
    const way = ways.find(({ key }) => key === grouping.value);
    const set = COLUMN_SETS[figures.value];
    const groups = [...Map.groupBy(rowsOf(reports), ({ arm }) => way.of(arm)).values()];
    table.show(
      [armColumn(way.paths), ...set.columns],
      groups.map((rows) => ({ title: way.title(rows[0].arm), rows: withoutRepeats(rows) })),
    );
    const { comparison } = reports;
    const isAlone =
      spec.algorithms.length === 1 && arms.length > 1 && !comparison.comparisons.length;
    patch(explanation, isUnfinished(comparison) ? TOO_EARLY : isAlone ? ALONE : set.explanation);
  }

  return {
    element: card("Arms", [baseline.control, figuresField], table.element, explanation),
    show(latest) {
      reports = latest;
      if (!ways) offerGroupings();
      draw();
    },
  };
}

/** The column that names each row's arm, without the swept values of the paths in `known`. */
export function armColumn(known) {
  const cell = ({ arm, mark }) => [
    html("span", { class: "index" }, arm.index),
    html("span", {}, armName(arm, known), mark && badge(mark)),
  ];
  return { title: "Arm", value: ({ arm }) => arm.index, cell };
}

function rowsOf({ summary: { arms }, comparison }) {
  const tests = new Map(comparison.comparisons.map((test) => [test.arm, test]));
  const baselines = new Set(comparison.comparisons.map((test) => test.baseline_arm));
  const among = (indices, arm) => indices.some((index) => original(arms[index]) === original(arm));
  return arms.map((arm) => {
    const test = tests.get(arm.index);
    const mark =
      (among(comparison.best_arms, arm) && "best") ||
      (among(comparison.recommended_arms, arm) && "recommended");
    const isBaseline = baselines.has(arm.index);
    return { arm, test, baseline: arms[test?.baseline_arm], isBaseline, mark, isMarked: !!mark };
  });
}

/** Without the rows that repeat an earlier one's arm and baseline. */
function withoutRepeats(rows) {
  const pair = ({ arm, baseline = arm }) => `${original(arm)} ${original(baseline)}`;
  return [...Map.groupBy(rows, pair).values()].map(([first]) => first);
}
