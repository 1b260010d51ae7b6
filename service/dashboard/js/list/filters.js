// Narrowing the list. The filters live in the address, and apply as they are typed.

import { html } from "../dom.js";
import { currentRoute, remember } from "../routes.js";
import { keptInTab } from "../storage.js";
import { select } from "../widgets.js";

const TYPING_PAUSE_MS = 200;
const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];
const STATUS_CHOICES = [
  ["", "Any status"],
  ["queued,running", "unfinished"],
  ...STATUSES.map((status) => [status, status]),
];

/** The filters and the page to come back to, after an experiment is deleted. */
export const lastPlace = keptInTab("filters");

/** `refresh(delay)` is called after each change. */
export function filterBar(refresh) {
  const { query } = currentRoute();

  function apply(change, delay) {
    remember({ ...change, cursor: null });
    refresh(delay);
  }

  const search = html("input", {
    type: "search",
    value: query.q,
    maxlength: 500,
    placeholder: "Search names, owners, tags, ids and links",
    "aria-label": "Search",
    oninput: () => apply({ q: search.value.trim() }, TYPING_PAUSE_MS),
  });
  const status = select(STATUS_CHOICES, query.status, {
    "aria-label": "Status",
    onchange: () => apply({ status: status.value }),
  });
  const mine = html("input", {
    type: "checkbox",
    checked: Boolean(query.mine),
    onchange() {
      owner?.remove();
      apply({ mine: mine.checked ? "1" : null, owner: null });
    },
  });
  const mineLabel = html("label", { class: "check", hidden: true }, mine, "Mine");

  /** An owner or a tag that was reached by its link, and a way to drop it. */
  function chip(name) {
    function drop({ currentTarget }) {
      currentTarget.remove();
      search.focus();
      apply({ [name]: null });
    }
    const attributes = { type: "button", class: "chip", title: "Drop this filter", onclick: drop };
    return query[name] ? html("button", attributes, `${name}: ${query[name]}`) : null;
  }

  const owner = chip("owner");
  const controls = [search, status, mineLabel, owner, chip("tag")];
  return {
    element: html("div", { class: "row filters", role: "search" }, controls),
    /** Without tokens, everything is everyone's. */
    offerTo: (me) => (mineLabel.hidden = !me.needs_token),
    /** The filters, as the service takes them. */
    query(me) {
      const { q, status, mine, owner, tag } = currentRoute().query;
      lastPlace.write(currentRoute().query);
      return { q, status: status?.split(","), owner: mine ? me.name : owner, tag };
    },
  };
}
