import { html } from "../dom.js";
import { prettyJson } from "../editor/pretty.js";
import { shorten } from "../format.js";
import { card } from "../widgets.js";

// A spec that holds a table can run to megabytes.
const MOST_CHARACTERS = 50_000;

export function specCard({ spec }) {
  const text = prettyJson(spec);
  const listing = html("pre", { class: "scroller", tabindex: 0 }, shorten(text, MOST_CHARACTERS));
  const remark =
    text.length > MOST_CHARACTERS
      ? "Only its beginning is shown. The download has all of it."
      : "With its defaults filled in. Submitting it again gives the same results.";
  return { element: card("Spec", null, listing, html("p", { class: "caption" }, remark)) };
}
