// Where an arm's runs went, what they would do there, and what it cost them.

import { armChoices, armToKeep } from "../arms.js";
import { html } from "../dom.js";
import { figure } from "../figure.js";
import { currentRoute, remember } from "../routes.js";
import { caption, card, choice, field, isUnfinished } from "../widgets.js";

const VIEWS = [
  ["visits", "visits"],
  ["regret", "regret"],
  ["policy", "greedy actions"],
];
const EXPLANATION =
  "From the runs' final tables. Regret is the visits times the gap to the best action.";

export function mapsCard({ path, signal, spec, arms }) {
  const element = html("div", { hidden: true });
  if (!spec.keep_q) return { element };

  const source = () => ({
    path: `${path}/arms/${arm.value}/map`,
    query: { view: view.value, step: step.value || null },
    description: `The ${view.selectedOptions[0].text} of ${arm.selectedOptions[0].text}`,
  });
  const picture = figure({ signal, source, widest: 7 });
  const arm = choice("mapped", armChoices(arms), picture.redraw);
  const view = choice("view", VIEWS, picture.redraw);
  const step = html("input", {
    type: "number",
    min: 0,
    class: "short",
    value: currentRoute().query.step,
    oninput() {
      remember({ step: step.value });
      picture.redraw(400);
    },
  });
  const controls = [field("Arm", arm), field("Map of", view), field("Step", step)];
  element.append(card("Maps", controls, picture.element, caption(EXPLANATION)));

  function show(reports) {
    const { summary } = reports;
    element.hidden = isUnfinished(summary) || !summary.arms.some(({ runs }) => runs);
    if (element.hidden) return;
    // An assessment's map begins with the policy that it advises.
    const advised = spec.keep_q === "median" && armToKeep(reports);
    const { query } = currentRoute();
    if (advised && !query.mapped) arm.value = advised.index;
    if (advised && !query.view) view.value = "policy";
    picture.redraw();
  }

  /** The map on show, to be saved. */
  const file = () => ({
    route: `arms/${arm.value}/map`,
    query: source().query,
    words: ["arm", arm.value, view.value, step.value ? `step-${step.value}` : null],
  });
  return { element, show, file };
}
