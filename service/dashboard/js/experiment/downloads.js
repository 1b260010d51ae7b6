// The results as files.

import { armToKeep } from "../arms.js";
import { html, patch } from "../dom.js";
import { size } from "../format.js";
import { withQuery } from "../routes.js";
import { download } from "../service/download.js";
import { actionButton, caption, card, errorNotice, isUnfinished } from "../widgets.js";

const IMAGES = { PNG: "png", SVG: "svg", PDF: "pdf" };
const DATA = { CSV: "csv", Parquet: "parquet", NPZ: "npz" };
const TABLES = { LaTeX: "latex", Markdown: "markdown", CSV: "csv" };
const LEARNED = { NPY: "npy", CSV: "csv", JSON: "json" };
const SUFFIXES = { latex: "tex", markdown: "md" };

/** The figures and the table follow what is chosen in `curves`, `sweep`, `maps` and `baseline`. */
export function downloadsCard({ id, path, spec }, { curves, sweep, maps, baseline }) {
  const notice = errorNotice();
  const arrived = html("span", { class: "muted" });

  async function save(route, query, name) {
    const filename = `${name}.${SUFFIXES[query.format] ?? query.format ?? "json"}`;
    const onProgress = (bytes) => patch(arrived, `${filename}: ${size(bytes)} so far`);
    try {
      await download(withQuery(`${path}/${route}`, query), filename, onProgress);
    } catch (error) {
      throw new Error(`nothing was saved: ${error.message}`);
    } finally {
      patch(arrived);
    }
  }

  function saveFigure(format, selection) {
    if (selection.arm?.length === 0)
      throw new Error("the chart shows no arm; choose one in its legend");
    return save("plot", { ...selection, format }, `${id}-${selection.metric}`);
  }

  function group(title, formats, action) {
    const button = ([text, format]) => actionButton(text, () => action(format), notice);
    const buttons = html("div", { class: "row" }, Object.entries(formats).map(button));
    return html("div", { role: "group", "aria-label": title }, caption(title), buttons);
  }

  const saveData = (format) => save("export", { format }, id);
  const saveTable = (format) => save("table", { ...baseline.query(), format }, `${id}-table`);
  const ofSweep = group("The sweep's figure", IMAGES, (format) =>
    saveFigure(format, sweep.selection()),
  );
  const bundle = group("All of it, for a reviewer", { ZIP: "zip" }, saveData);
  const ofMap = group("The map", IMAGES, (format) => {
    const { route, query } = maps.selection();
    return save(route, { ...query, format }, `${id}-map`);
  });
  let keeper = null;
  const whose = caption();
  const learned = ["table", "policy"].map((what) =>
    group(`The learned ${what}`, LEARNED, (format) =>
      save(`arms/${keeper.index}/learned/${what}`, { format }, `${id}-learned-${what}`),
    ),
  );
  const groups = html(
    "div",
    { class: "downloads" },
    learned,
    group("The table of arms", TABLES, saveTable),
    ofSweep,
    ofMap,
    group("The curves", IMAGES, (format) => saveFigure(format, curves.selection())),
    group("Every episode of every run", DATA, saveData),
    bundle,
    group("The spec", { JSON: null }, () => save("spec", {}, id)),
  );
  for (const each of [ofSweep, ofMap, bundle, ...learned]) each.hidden = true;

  return {
    element: card("Downloads", arrived, groups, whose, notice.element),
    show(reports) {
      ofSweep.hidden = !sweep.selection();
      ofMap.hidden = !maps.selection();
      bundle.hidden = isUnfinished(reports.summary);
      keeper = spec.keep_q && reports.summary.status === "succeeded" ? armToKeep(reports) : null;
      for (const each of learned) each.hidden = !keeper;
      patch(whose, keeper && `What was learned is from the median run of “${keeper.name}”.`);
    },
  };
}
