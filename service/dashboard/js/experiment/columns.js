// The figures that the table of arms can show. A row is `{ arm, test, baseline, isBaseline }`:
// an arm's summary, its comparison if it has one, and the arm that it was compared with.

import { describeValues, sweptValues } from "../arms.js";
import { html } from "../dom.js";
import { count, number, percent } from "../format.js";
import { badge } from "../widgets.js";
import { column, estimateColumn, optional, withBar } from "./table.js";

const ofArm = (figure) => (row) => row.arm[figure];
const ofReuse = (figure) => (row) => row.arm.reuse?.[figure];
const ofTest = (figure) => (row) => row.test?.[figure];
const ofStep = (units) => (row) => (row.arm.costs === units.costs ? row.arm.mean_reward : null);
const asBadge = (verdict) => (verdict ? badge(verdict) : "–");

const TOTAL = withBar(
  estimateColumn("Total regret", "Summed over the episodes", ofArm("total_regret")),
);
const VERDICT = {
  ...optional(
    column("Verdict", "Better means less total regret than the baseline", ofTest("verdict")),
  ),
  cell: (row) => (row.isBaseline ? badge("baseline") : [asBadge(row.test?.verdict), against(row)]),
};
const RATIO = {
  ...optional(column("Ratio", "Of mean total regret, arm over baseline", ofTest("regret_ratio"))),
  cell: (row) => [number(row.test?.regret_ratio), onSharedSeeds(row)],
};
const TUNED = column(
  "Tuned to",
  "The values that won on the tuning seeds",
  ({ arm }) => arm.tuning?.chosen && describeValues(arm.tuning.chosen),
  (text) => (text ? html("small", { class: "values" }, text) : "–"),
);

/** Where one side has other runs too, the ratio is not that of their rows. */
function onSharedSeeds({ arm, baseline, test }) {
  if (!test?.pairs || (test.pairs === arm.runs && test.pairs === baseline.runs)) return null;
  const means = `${number(test.arm_mean)} to ${number(test.baseline_mean)}`;
  return html("small", {}, `${means} on ${count(test.pairs, "shared seed")}`);
}

/** The baseline's swept values, where it used some that the arm did not. */
function against({ arm, baseline }) {
  const differs =
    baseline && arm.unused_params.some((path) => !baseline.unused_params.includes(path));
  return differs && html("small", {}, `against ${sweptValues(baseline)}`);
}

export const COLUMN_SETS = {
  verdicts: {
    title: "Verdicts",
    explanation:
      "Means over the seeds, with 95% intervals. A verdict needs a Holm-adjusted p under 0.05 in " +
      "a t-test paired by seed. The best arm beats every other in its condition.",
    columns: [
      TOTAL,
      VERDICT,
      RATIO,
      estimateColumn("Final regret", "Per episode, over the last tenth", ofArm("final_regret")),
      optional(
        column("At the end", "The verdict on final regret", ofTest("final_verdict"), asBadge),
      ),
      optional(estimateColumn("Greedy loss", "Of the last table's policy", ofArm("policy_regret"))),
      optional(estimateColumn("Mean reward", "A step; more is better", ofStep({ costs: false }))),
      optional(estimateColumn("Mean cost", "A step; less is better", ofStep({ costs: true }))),
      optional(TUNED),
    ],
  },
  tests: {
    title: "Tests",
    explanation:
      "Total regret against the baseline's, paired by seed. The seeds that a verdict still needs " +
      "are to be new ones: adding some until a verdict appears voids it.",
    columns: [
      estimateColumn("Difference", "In total regret, arm minus baseline", ofTest("difference")),
      VERDICT,
      column("Adjusted p", "By Holm's method", ofTest("p_adjusted")),
      column("Wins", "The share of seeds with less regret", ofTest("win_rate"), percent),
      column("Jumpstart", "Regret saved in the first episode", ofTest("jumpstart")),
      optional(
        column("Crossing", "The episode at which the means would meet", ofTest("crossing_episode")),
      ),
      optional(
        column("Seeds needed", "Roughly, to detect this difference", ofTest("seeds_needed")),
      ),
      column("Pairs", "Seeds that both arms finished", ofTest("pairs")),
    ],
  },
  learning: {
    title: "Learning",
    explanation:
      "Growth is 0 once converged, 0.5 for √K regret and 1 for linear regret. An arm has settled " +
      "once its mean regret stays within a tenth of that of random play.",
    columns: [
      estimateColumn("Last mistake", "The last episode with regret", ofArm("last_mistake")),
      column("Growth", "The log-log slope of cumulative regret", ofArm("growth_exponent")),
      column("Settled by", "The episode from which it has settled", ofArm("episodes_to_settle")),
      optional(
        column(
          "Lost optimism",
          "The share of runs in which a learning cell fell below Q*",
          ofArm("optimism_violation_rate"),
          percent,
        ),
      ),
      optional(column("Reuse error", "The largest error of a reused cell", ofReuse("max_error"))),
      optional(column("Source regret", "Spent on training the source", ofReuse("source_regret"))),
      optional(column("Bound", "A theorem's leading term, with no constant", ofArm("bound"))),
      column("Runs", "Seeds finished so far", ofArm("runs")),
    ],
  },
};
