// Each arm against a baseline of the reader's choice.

import { html, patch } from "../dom.js";
import { percent } from "../format.js";
import { remember, withQuery } from "../routes.js";
import { badge, card, errorNotice, field, isUnfinished, select } from "../widgets.js";
import { reportPoller } from "./report.js";
import { armTable, column, estimateColumn } from "./table.js";

const COLUMNS = [
  column(
    "Verdict",
    "Better means less total regret than the baseline",
    (row) => row.verdict,
    (verdict) => (verdict ? badge(verdict) : "–"),
  ),
  estimateColumn("Difference", "In total regret, arm minus baseline", (row) => row.difference),
  column("Ratio", "Of mean total regret, arm over baseline", (row) => row.regret_ratio),
  column("Wins", "The share of seeds with less regret", (row) => row.win_rate, percent),
  column("Jumpstart", "Regret saved in the first episode", (row) => row.jumpstart),
  column("Adjusted p", "By Holm's method", (row) => row.p_adjusted),
  column("Pairs", "Seeds that both arms finished", (row) => row.pairs),
];

const METHOD =
  "Total regret against the baseline's at the same sweep point, paired by seed. " +
  "A verdict needs a Holm-adjusted p under 0.05 in a paired t-test.";
const TOO_EARLY = "Verdicts wait until the experiment has ended: peeking inflates false ones.";

export function verdictsCard({ path, query, signal, spec, arms }) {
  const caption = html("p", { class: "caption" });
  if (spec.algorithms.length === 1) {
    caption.append("With one algorithm, there is nothing to compare.");
    return { element: card("Verdicts", null, caption) };
  }

  // The arms of the first sweep point are the algorithms, in order.
  const choices = arms.slice(0, spec.algorithms.length).map(({ index, label }) => [index, label]);
  const baseline = select(choices, query.baseline, {
    onchange() {
      remember({ baseline: baseline.value });
      refresh();
    },
  });
  const table = armTable("Comparisons by arm", (row) => arms[row.arm], COLUMNS);
  const notice = errorNotice();
  const refresh = reportPoller({
    signal,
    notice,
    address: () => withQuery(`${path}/comparison`, { baseline: baseline.value }),
    show(report) {
      table.show(report.comparisons);
      patch(caption, isUnfinished(report) ? TOO_EARLY : METHOD);
    },
  });

  const controls = field("Baseline", baseline);
  return { element: card("Verdicts", controls, notice.element, table.element, caption), refresh };
}
