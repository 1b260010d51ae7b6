// The six ways of an assessment, by what they earn.

import { html, patch } from "../dom.js";
import { count, number, UNDEFINED, valueText } from "../format.js";
import { badge, caption, card } from "../widgets.js";
import { column, estimateColumn, optional, sortableTable } from "./table.js";

const UNCHANGING = ["freeze", "plan"];

const asSetting = (value) => html("span", { class: "setting" }, value ?? UNDEFINED);
const setting = (title, hint, text) => optional(column(title, hint, text, asSetting));
const rate = (value) => (value === null ? null : valueText(value));

const COLUMNS = [
  {
    title: "Way",
    value: ({ rank }) => rank,
    cell: ({ label, marks }) => html("span", {}, html("span", { class: "arm" }, label), marks),
  },
  estimateColumn("Score", "Over the episodes of learning and of use", (way) => way.score),
  estimateColumn("While learning", "The mean of an episode", (way) => way.learning_return),
  estimateColumn("Last table", "An episode of its greedy policy", (way) => way.final_return),
  setting("ε", "How often it explores", (way) => rate(way.epsilon)),
  setting("α", "Its step size", (way) => (UNCHANGING.includes(way.role) ? null : rate(way.alpha))),
  setting("γ", "Its discount, which its first table suits", (way) => rate(way.gamma)),
  setting("First table", "Where it is adjusted", firstTable),
];

function firstTable({ weight, level }) {
  if (level === null) return null;
  const base = typeof level === "number" ? number(level) : level;
  return weight === null ? `${base} everywhere` : `${base} + ${number(weight)} × (yours−m)`;
}

/** Hidden unless there is advice. */
export function waysCard() {
  const table = sortableTable("Figures by way");
  const explanation = caption();
  const element = card("The six ways", null, table.element, explanation);
  element.hidden = true;
  element.classList.add("ways");

  function show({ comparison: { advice } }) {
    element.hidden = !advice;
    if (!advice) return;
    const sign = advice.costs ? 1 : -1;
    const ranked = advice.ways.toSorted((one, other) => sign * (one.score.mean - other.score.mean));
    const rows = ranked.map((way, rank) => {
      const isMarked = way.role === advice.recommended;
      const marks = [isMarked && "recommended", way.role === advice.best_table && "best table"];
      return { ...way, rank, isMarked, marks: marks.filter(Boolean).map(badge) };
    });
    table.show(COLUMNS, [{ rows }]);
    patch(explanation, explain(advice));
  }

  return { element, show };
}

function explain({ costs, episodes, afterwards }) {
  return (
    `${costs ? "Costs, of which less is better" : "Returns"}, with 95% intervals. The score is ` +
    `the mean over ${count(episodes, "episode")} of learning and ${number(afterwards)} more with ` +
    "the last table. A way that trusts your table more is recommended only if it is clearly " +
    "better. The planned table is no way to learn, so it is never the recommended one. In a " +
    "first table, m is the mean of the best values that your table has for its states."
  );
}
