// The data, the figure and the spec as files.

import { request } from "../api.js";
import { html } from "../dom.js";
import { withQuery } from "../routes.js";
import { storedToken } from "../sign-in.js";
import { actionButton, card, errorNotice } from "../widgets.js";

const BLOB_LIFETIME_MS = 60_000;

/** `selection()` gives the `{ metric, arm }` that the chart shows. */
export function downloadsCard({ id, path }, selection) {
  const notice = errorNotice();

  const saveData = (format) => save(withQuery(`${path}/export`, { format }), `${id}.${format}`);
  const saveSpec = (format) => save(`${path}/spec`, `${id}.${format}`);
  function saveFigure(format) {
    const { metric, arm } = selection();
    if (!arm.length) throw new Error("the chart shows no arm; choose one in its legend");
    return save(withQuery(`${path}/plot`, { format, metric, arm }), `${id}-${metric}.${format}`);
  }

  function group(title, formats, action) {
    const button = (format) => actionButton(format, () => action(format.toLowerCase()), notice);
    return html(
      "div",
      { role: "group", "aria-label": title },
      html("p", { class: "caption" }, title),
      html("div", { class: "row" }, formats.map(button)),
    );
  }

  const groups = html(
    "div",
    { class: "downloads" },
    group("Every episode of every run", ["CSV", "Parquet", "NPZ"], saveData),
    group("The figure, as chosen above", ["PNG", "SVG", "PDF"], saveFigure),
    group("The spec", ["JSON"], saveSpec),
  );
  return { element: card("Downloads", null, groups, notice.element) };
}

/** A link streams to disk but cannot carry a token, so with one the file is fetched first. */
async function save(address, filename) {
  let href = address;
  if (storedToken()) {
    href = URL.createObjectURL(await request(address, { read: "blob" }));
    setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME_MS);
  }
  html("a", { href, download: filename }).click();
}
