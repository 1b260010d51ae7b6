// The answer in the service's words, and what should give pause.

import { html, patch } from "../dom.js";
import { sentence } from "../format.js";
import { card, isUnfinished, prose } from "../widgets.js";
import { adviceTiles } from "./advice.js";
import { recommendationsTable } from "./recommendations.js";

const TITLES = {
  nothing_to_learn: "There is nothing to learn",
  nothing_learned: "Nothing was learned",
  best_at_edge: "The best value is at the end of its list",
  may_reverse: "A verdict may reverse",
  negligible: "A difference is negligible",
  rare_failures: "Rare failures",
  too_few_seeds: "Too few seeds",
  stopped_early: "Stopped early",
  unequal_terms: "Unequal terms",
};

export function conclusionCard(context) {
  const text = html(
    "div",
    { class: "answer", role: "status" },
    html("p", {}, "Reading the results…"),
  );
  const findings = html("ul", { class: "findings", "aria-label": "Findings" });
  const assumed = html("p", { class: "notice" });
  const [tiles, table] = [adviceTiles(context), recommendationsTable()];
  const element = card("Conclusion", null, assumed, text, tiles.element, table.element, findings);
  element.classList.add("conclusion");

  function show({ summary, comparison }) {
    // A sweep's table follows in plain text, and is drawn from its records instead.
    const [words] = comparison.conclusion.split("\n\n");
    const [, lead, rest] = /^(.*?\.(?= [A-Z“]|$)|.*) ?(.*)$/s.exec(words);
    const leading = { class: !isUnfinished(comparison) && "lead" };
    patch(text, html("p", leading, prose(lead)), rest ? html("p", {}, prose(rest)) : null);
    patch(assumed, comparison.advice?.assumed_order && prose(comparison.advice.assumed_order));
    tiles.show(comparison.advice);
    table.show(comparison.recommendations);
    patch(findings, [...comparison.findings, ...summary.findings].map(finding));
  }

  return { element, show };
}

function finding({ code, detail }) {
  const title = html("strong", {}, sentence(TITLES[code] ?? code.replaceAll("_", " ")), " ");
  return html("li", { class: "notice warning" }, title, prose(detail));
}
