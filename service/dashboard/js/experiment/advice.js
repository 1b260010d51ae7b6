// An assessment's three answers, each with the file that goes with it.

import { armOf } from "../arms.js";
import { html } from "../dom.js";
import { number, valueText } from "../format.js";
import { caption } from "../widgets.js";
import { saver } from "./saving.js";

/** Hidden unless there is advice. Once given, that never changes. */
export function adviceTiles(context) {
  const element = html("div", { class: "stack", hidden: true });
  const { elements, ofArm } = saver(context);

  function show(advice) {
    if (!advice || !element.hidden) return;
    const way = (role) => advice.ways[armOf(advice, role)];
    const files = (title, role, what, name) =>
      ofArm(
        title,
        what,
        () => armOf(advice, role),
        () => [name],
      );
    const [best, start] = [way(advice.best_table), way(advice.recommended)];
    const unit = `${advice.costs ? "paid" : "earned"} in an episode`;
    const against = `, against ${number(way("scratch").score.mean)} from scratch`;
    const tiles = [
      tile("Your table as it is", way("freeze").final_return, unit, "Followed greedily", [
        files("Its policy", "freeze", "policy", "your-policy"),
      ]),
      tile("The best table", best.final_return, unit, best.label, [
        files("The best table", best.role, "table", "best-table"),
        files("The best policy", best.role, "policy", "best-policy"),
      ]),
      tile(
        "If you must learn",
        start.score,
        `score${start.role === "scratch" ? "" : against}`,
        [start.label, rates(start)],
        [files("The table to start from", start.role, "start", "start")],
      ),
    ];
    element.append(html("div", { class: "tiles" }, tiles), ...elements);
    element.hidden = false;
  }

  return { element, show };
}

function tile(title, { mean }, unit, how, files) {
  return html(
    "section",
    { class: "tile", "aria-label": title },
    html("h3", {}, title),
    html("div", {}, html("strong", {}, number(mean)), caption(unit)),
    html("p", {}, how),
    html("div", { class: "files" }, files),
  );
}

/** A table that never changes needs no more than its ε. */
function rates({ epsilon, alpha, gamma, role }) {
  const used = { ε: epsilon, α: role === "freeze" ? 0 : alpha, γ: gamma };
  const known = Object.entries(used).filter(([, rate]) => rate !== null);
  const text = known.map(([symbol, rate]) => `${symbol} = ${valueText(rate)}`).join(", ");
  return html("code", {}, text);
}
