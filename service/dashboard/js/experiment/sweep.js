// Total regret against what was swept or tuned.

import { html, patch } from "../dom.js";
import { figure } from "../figure.js";
import { caption, card, choice, field, isUnfinished } from "../widgets.js";
import { armFilter } from "./arm-filter.js";

const REDRAW_MS = 15_000;
const SCALES = [
  ["", "automatic"],
  ["linear", "linear"],
  ["log", "logarithmic"],
];
const LINES = "Mean total regret, with 95% intervals. A tuned field shows the tuning seeds.";
const HEAT_MAP = "Mean total regret, by colour. A tuned field shows the tuning seeds.";
const CROWDED = "that makes too many panels to draw; under “Choose arms”, leave some out";

export function sweepCard({ path, signal }) {
  const element = html("div", { hidden: true });
  let shown = null;
  let drawnAt = -Infinity;

  function setUp(summary) {
    const choices = summary.axes.map((axis) => [axis.path, axis.name]);
    const explanation = caption();
    const nameIn = (menu) => menu.selectedOptions[0].text;
    const isHeatMap = () => Boolean(y.value) && y.value !== x.value;
    const query = () => ({
      x: x.value,
      y: isHeatMap() ? y.value : null,
      log_y: scale.value ? scale.value === "log" : null,
      arm: filter.chosen(),
    });

    function source() {
      patch(explanation, isHeatMap() ? HEAT_MAP : LINES);
      const description = `Total regret against ${nameIn(x)}`;
      return { path: `${path}/plot`, query: { ...query(), title: "" }, description };
    }

    /** The service's own advice is meant for programs. */
    function reword(error) {
      if (error.errors?.[0]?.parameter !== "arm") return error;
      filter.element.open = true;
      return new Error(CROWDED);
    }

    const { element: picture, redraw } = figure({ signal, source, reword });
    const x = choice("x", choices, redraw);
    const y = choice("y", [["", "nothing"], ...choices], redraw);
    const scale = choice("scale", SCALES, redraw);
    const filter = armFilter(summary, redraw);
    const controls = [
      choices.length > 1 && [field("Against", x), field("and", y)],
      field("Scale", scale),
    ];
    element.append(card("Sweep", controls, picture, explanation, filter.element));
    element.hidden = false;
    const words = () => ["total", nameIn(x), isHeatMap() ? nameIn(y) : null];
    return { redraw, file: () => ({ route: "plot", query: query(), words: words() }) };
  }

  return {
    element,
    /** The figure on show, to be saved. */
    file: () => shown.file(),
    show({ summary }) {
      // A field that was only tuned has its own card.
      if (summary.axes.every(({ tuned }) => tuned) || !summary.arms.some(({ runs }) => runs))
        return;
      shown ??= setUp(summary);
      if (isUnfinished(summary) && performance.now() < drawnAt + REDRAW_MS) return;
      drawnAt = performance.now();
      shown.redraw();
    },
  };
}
