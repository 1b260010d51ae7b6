// Total regret against what was swept or tuned.

import { html, patch } from "../dom.js";
import { figure } from "../figure.js";
import { caption, card, choice, field, isUnfinished } from "../widgets.js";

const REDRAW_MS = 15_000;
const SCALES = [
  ["", "automatic"],
  ["linear", "linear"],
  ["log", "logarithmic"],
];
const LINES = "Mean total regret, with 95% intervals. A tuned field shows the tuning seeds.";
const HEAT_MAP = "Mean total regret, by colour. A tuned field shows the tuning seeds.";

export function sweepCard({ path, signal }) {
  const element = html("div", { hidden: true });
  let selection = () => null;
  let picture = null;
  let drawnAt = -Infinity;

  function setUp(axes) {
    const choices = axes.map((axis) => [axis.path, axis.name]);
    const description = () => `Total regret against ${x.selectedOptions[0].text}`;
    const explanation = caption();

    function source() {
      patch(explanation, selection().y ? HEAT_MAP : LINES);
      const query = { ...selection(), title: "" };
      return { path: `${path}/plot`, query, description: description() };
    }

    const picture = figure({ signal, source });
    const x = choice("x", choices, picture.redraw);
    const y = choice("y", [["", "nothing"], ...choices], picture.redraw);
    const scale = choice("scale", SCALES, picture.redraw);
    selection = () => ({
      metric: "total",
      x: x.value,
      y: (y.value !== x.value && y.value) || null,
      log_y: scale.value ? scale.value === "log" : null,
    });
    const controls = [
      axes.length > 1 && [field("Against", x), field("and", y)],
      field("Scale", scale),
    ];
    element.append(card("Sweep", controls, picture.element, explanation));
    element.hidden = false;
    return picture;
  }

  return {
    element,
    /** The options of the figure on show, or null if there is none. */
    selection: () => selection(),
    show({ summary }) {
      // A field that was only tuned has its own card.
      if (summary.axes.every(({ tuned }) => tuned) || !summary.arms.some(({ runs }) => runs))
        return;
      picture ??= setUp(summary.axes);
      if (isUnfinished(summary) && performance.now() < drawnAt + REDRAW_MS) return;
      drawnAt = performance.now();
      picture.redraw();
    },
  };
}
