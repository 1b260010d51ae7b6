// How each candidate of a tuned arm did on the tuning seeds.

import { armChoices, describeValues } from "../arms.js";
import { html } from "../dom.js";
import { badge, caption, card, choice, field } from "../widgets.js";
import { column, estimateColumn, optional, sortableTable, withBar } from "./table.js";

const EXPLANATION =
  "On the tuning seeds, which count in no other figure. The best score is chosen where there is " +
  "one, and else the least regret. A candidate that falls behind is dropped, and has fewer seeds.";
const COLUMNS = [
  {
    title: "Candidate",
    value: ({ rank }) => rank,
    cell: ({ values, isMarked }) =>
      html("span", {}, html("span", { class: "arm" }, values), isMarked && badge("chosen")),
  },
  optional(column("Score", "Over the episodes of learning and of use", (row) => row.score)),
  withBar(estimateColumn("Total regret", "Summed over the episodes", (row) => row.total_regret)),
];

export function tuningCard() {
  const element = html("div", { hidden: true });
  const table = sortableTable("Candidates");
  let arms, menu;

  function draw() {
    const { costs, tuning } = arms[menu.value];
    const isChosen = ({ params }) => JSON.stringify(params) === JSON.stringify(tuning.chosen);
    const loss = ({ score, total_regret: regret }) =>
      score === null ? (regret?.mean ?? Number.MAX_VALUE) : costs ? score : -score;
    // A dropped candidate's few seeds may have been luckier than the winner's many.
    const ranked = tuning.candidates.toSorted(
      (one, other) => isChosen(other) - isChosen(one) || loss(one) - loss(other),
    );
    const rows = ranked.map((candidate, rank) => ({
      ...candidate,
      rank,
      values: describeValues(candidate.params),
      isMarked: isChosen(candidate),
    }));
    table.show(COLUMNS, [{ rows }]);
  }

  function show({ summary }) {
    arms = summary.arms;
    const tuned = arms.filter(({ tuning }) => tuning);
    if (!tuned.length) return;
    if (!menu) {
      menu = choice("tuned", armChoices(tuned), draw);
      element.append(card("Tuning", field("Arm", menu), table.element, caption(EXPLANATION)));
      element.hidden = false;
    }
    draw();
  }

  return { element, show };
}
