// The chart, with the choice of its metric and, in a large sweep, of its arms.

import { original } from "../arms.js";
import { regretChart } from "../chart/chart.js";
import { withQuery } from "../routes.js";
import { poller } from "../service/poll.js";
import { request } from "../service/request.js";
import { caption, card, choice, errorNotice, field } from "../widgets.js";

const POINTS = 250;
const METRICS = [
  ["regret", "per episode"],
  ["cumulative", "cumulative"],
];
const EXPLANATION =
  "Means over the seeds, in their 95% intervals. Point at the chart, or use the arrow keys on " +
  `it, to read values. Beyond ${POINTS} episodes, a point stands for those since the previous one.`;

export function curvesCard({ path, signal }) {
  const notice = errorNotice();
  const metric = choice("metric", METRICS, () => chart.setMetric(metric.value));
  const chart = regretChart(metric.value, signal);
  const metricField = field("Regret", metric);
  let arms, panel;

  /** The service's figures have the same panels and colours. */
  async function load(stop) {
    const inPanel = arms.filter(({ style }) => String(style.panel) === panel.value);
    const arm = [...Map.groupBy(inPanel, original).values()].map(([first]) => first.index);
    const report = await request(withQuery(`${path}/curves`, { points: POINTS, arm }), {
      signal: stop,
    });
    return report.arms.map((each) => ({ ...each, style: arms[each.index].style }));
  }

  const refresh = poller({ signal, load, show: chart.setArms, notice });
  return {
    element: card("Curves", metricField, notice.element, chart.element, caption(EXPLANATION)),
    /** The chart on show, to be saved. */
    file() {
      const arm = chart.visibleArms();
      if (!arm.length) throw new Error("the chart shows no arm; choose one in its legend");
      const words = [metric.value, panel.length > 1 ? panel.value : null];
      return { route: "plot", query: { metric: metric.value, arm }, words };
    },
    show({ summary }) {
      arms = summary.arms;
      if (!panel) {
        panel = choice("panel", [...summary.panels.entries()], refresh);
        if (summary.panels.length > 1) metricField.before(field("Arms", panel));
      }
      refresh();
    },
  };
}
