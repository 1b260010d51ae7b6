// The team's experiments, newest first.

import { EXPERIMENTS, request } from "../api.js";
import { html, patch } from "../dom.js";
import { experimentName, moment } from "../format.js";
import { poller } from "../poll.js";
import { experimentLink, listLink, submitLink, withQuery } from "../routes.js";
import {
  badge,
  errorNotice,
  field,
  heading,
  isUnfinished,
  progress,
  select,
  tagLinks,
} from "../widgets.js";

const PAGE_SIZE = 20;
const BUSY_MS = 1000;
// With nothing unfinished, only a colleague's new experiment can change the list.
const IDLE_MS = 10_000;
const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];

export function listView({ query: { status, owner, tag, cursor }, signal }) {
  const filters = { status, owner, tag };
  const address = withQuery(EXPERIMENTS, { ...filters, cursor, limit: PAGE_SIZE });
  const rows = html("ul", { class: "experiments card", "aria-label": "Experiments" });
  const pages = html("nav", { class: "row", "aria-label": "Pages" });
  const notice = errorNotice();

  function show({ items, next_cursor: next }) {
    patch(rows, items.length ? items.map(row) : emptyRow(anyOf(filters) || cursor));
    patch(
      pages,
      cursor ? pageLink("Newest", filters) : null,
      next ? pageLink("Older", { ...filters, cursor: next }) : null,
    );
  }

  poller({
    signal,
    load: (stop) => request(address, { signal: stop }),
    show,
    pause: ({ items }) => (items.some(isUnfinished) ? BUSY_MS : IDLE_MS),
    fail: notice.show,
  })();

  const create = html("a", { class: "button primary", href: submitLink() }, "New experiment");
  return [
    html("div", { class: "bar" }, heading("Experiments"), create),
    filterForm(filters),
    notice.element,
    rows,
    pages,
  ];
}

const anyOf = (filters) => Object.values(filters).some(Boolean);

const pageLink = (text, query) => html("a", { class: "button", href: listLink(query) }, text);

function filterForm(filters) {
  const statuses = [["", "any"], ...STATUSES.map((status) => [status, status])];
  const control = (name) => ({ name, id: `filter-${name}` });
  const input = (name) => html("input", { ...control(name), value: filters[name] });
  const form = html(
    "form",
    { class: "filters", role: "search", onsubmit: apply },
    field("Status", select(statuses, filters.status, { ...control("status"), onchange: apply })),
    field("Owner", input("owner")),
    field("Tag", input("tag")),
    html("button", { id: "filter-apply" }, "Filter"),
    anyOf(filters) && html("a", { class: "button", href: listLink() }, "Clear"),
  );

  function apply(event) {
    event.preventDefault();
    location.hash = listLink(Object.fromEntries(new FormData(form)));
  }

  return form;
}

function row(experiment) {
  const { id, owner, created_at: created } = experiment;
  return html(
    "li",
    { "data-key": id },
    html(
      "div",
      {},
      html("a", { class: "name", href: experimentLink(id) }, experimentName(experiment)),
      html(
        "div",
        { class: "facts" },
        html("a", { href: listLink({ owner }) }, owner),
        html("time", { datetime: created }, moment(created)),
        tagLinks(experiment.tags),
      ),
    ),
    badge(experiment.status),
    progress(experiment.progress),
  );
}

function emptyRow(filtered) {
  const invitation = ["No experiments yet. ", html("a", { href: submitLink() }, "Run an example.")];
  return html("li", { class: "empty" }, filtered ? "No experiment matches." : invitation);
}
