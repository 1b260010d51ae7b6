// The team's experiments, newest first.

import { html, patch } from "../dom.js";
import { filterBar } from "../list/filters.js";
import { count, experimentName, moment } from "../format.js";
import {
  assessLink,
  currentRoute,
  experimentLink,
  listLink,
  remember,
  submitLink,
  withQuery,
} from "../routes.js";
import { poller } from "../service/poll.js";
import { BRIEF_MS, EXPERIMENTS, request } from "../service/request.js";
import { viewer } from "../service/viewer.js";
import {
  badge,
  errorNotice,
  heading,
  isUnfinished,
  progress,
  prose,
  tagLinks,
} from "../widgets.js";

const PAGE_SIZE = 20;
const BUSY_MS = 1000;
// With nothing unfinished, only a colleague's doing can change the list.
const IDLE_MS = 10_000;
const STALLED = "No worker can run this now. Its page says why.";
const NO_WORKER = "No worker is alive, so nothing will run. Start one with `qreuse worker`.";

export function listView({ signal }) {
  const rows = html("ul", { class: "experiments card", "aria-label": "Experiments" });
  const pages = html("nav", { class: "row", "aria-label": "Pages" });
  const warning = html("p", { class: "notice warning", role: "status" });
  const notice = errorNotice();

  async function load(stop) {
    const me = await viewer(stop);
    const query = { ...filters.query(me), cursor: trail().at(-1), limit: PAGE_SIZE };
    const address = withQuery(EXPERIMENTS, query);
    return { me, ...(await request(address, { signal: stop, patience: BRIEF_MS })) };
  }

  function show({ me, items, next_cursor: next, workers, total }) {
    // A page past the end gives way to the one before it.
    if (!items.length && trail().length) {
      remember({ cursor: trail().slice(0, -1).join("-") });
      return refresh();
    }
    const { cursor: _, ...chosen } = currentRoute().query;
    rows.ariaBusy = null;
    filters.offerTo(me);
    patch(warning, workers === 0 && prose(NO_WORKER));
    const listed = items.map((each) => row(each, chosen));
    patch(rows, items.length ? listed : emptyRow(Object.keys(chosen).length));
    const pageLink = (text, cursors) => {
      const href = listLink({ ...chosen, cursor: cursors.join("-") || null });
      return html("a", { class: "button", href }, text);
    };
    patch(
      pages,
      trail().length > 1 && pageLink("Newest", []),
      trail().length > 0 && pageLink("Newer", trail().slice(0, -1)),
      next && pageLink("Older", [...trail(), next]),
      html("span", { class: "muted" }, count(total, "experiment")),
    );
  }

  const pause = ({ items }) => (items.some(isUnfinished) ? BUSY_MS : IDLE_MS);
  const outdated = () => [rows, pages].forEach((each) => patch(each));
  const refresh = poller({ signal, load, show, pause, notice, outdated });
  const filters = filterBar((delay) => {
    rows.ariaBusy = "true";
    refresh(delay);
  });
  refresh();

  const starts = html(
    "div",
    { class: "row" },
    html("a", { class: "button", href: submitLink() }, "New experiment"),
    html("a", { class: "button primary", href: assessLink() }, "Assess a table"),
  );
  const top = html("div", { class: "bar" }, heading("Experiments"), starts);
  return [top, warning, filters.element, notice.element, rows, pages];
}

/** The cursors of the pages that led to this one. */
const trail = () => currentRoute().query.cursor?.split("-") ?? [];

function row(experiment, filters) {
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
        html("a", { href: listLink({ ...filters, mine: null, owner }) }, owner),
        html("time", { datetime: created }, moment(created)),
        tagLinks(experiment.tags, filters),
      ),
      experiment.stalled && html("small", { class: "muted" }, STALLED),
    ),
    badge(experiment.status),
    progress(experiment.progress),
  );
}

function emptyRow(filtered) {
  const invitation = [
    "No experiments yet. ",
    html("a", { href: assessLink() }, "Ask whether a Q table helps"),
    ", or ",
    html("a", { href: submitLink() }, "run an example"),
    ".",
  ];
  return html("li", { class: "empty" }, filtered ? "No experiment matches." : invitation);
}
