// The results as files.

import { armChoices, armsWithTables, armToKeep } from "../arms.js";
import { html } from "../dom.js";
import { currentRoute } from "../routes.js";
import { caption, card, choice, field, isUnfinished } from "../widgets.js";
import { saver } from "./saving.js";

const IMAGES = { PNG: "png", SVG: "svg", PDF: "pdf" };
const DATA = { CSV: "csv", Parquet: "parquet", NPZ: "npz" };
const TABLES = { LaTeX: "latex", Markdown: "markdown", CSV: "csv" };
const OF_AN_ARM = {
  start: "The first table",
  table: "The learned table",
  policy: "The learned policy",
};

/** The figures and the table follow what is chosen in `curves`, `sweep`, `maps` and `baseline`. */
export function downloadsCard(context, { curves, sweep, maps, baseline }) {
  const { elements, group, ofArm } = saver(context);
  const everything = () => ({ route: "export" });
  const table = () => ({ route: "table", query: baseline.query(), words: ["table"] });
  const ofSweep = group("The sweep's figure", IMAGES, sweep.file);
  const ofMap = group("The map", IMAGES, maps.file);
  const bundle = group("All of it, for a reviewer", { ZIP: "zip" }, everything);
  const tables = html("div", { class: "stack of-an-arm" });
  const groups = html(
    "div",
    { class: "downloads" },
    group("The table of arms", TABLES, table),
    ofSweep,
    ofMap,
    group("The curves", IMAGES, curves.file),
    group("Every episode of every run", DATA, everything),
    bundle,
    group("The spec", { JSON: null }, () => ({ route: "spec" })),
  );
  for (const each of [ofSweep, ofMap, bundle, tables]) each.hidden = true;

  function offerTables(reports) {
    const menu = choice("saved", armChoices(armsWithTables(reports)), () => {});
    if (!currentRoute().query.saved) menu.value = armToKeep(reports).index;
    const each = ([what, title]) => ofArm(title, what, () => menu.value);
    tables.append(
      html("div", { class: "bar" }, field("Tables of", menu), caption("From its median run.")),
      html("div", { class: "downloads" }, Object.entries(OF_AN_ARM).map(each)),
    );
    tables.hidden = false;
  }

  return {
    element: card("Downloads", null, tables, groups, elements),
    show(reports) {
      ofSweep.hidden = sweep.element.hidden;
      ofMap.hidden = maps.element.hidden;
      bundle.hidden = isUnfinished(reports.summary);
      const areKept = context.spec.keep_q && reports.summary.status === "succeeded";
      if (areKept && tables.hidden && armToKeep(reports)) offerTables(reports);
    },
  };
}
