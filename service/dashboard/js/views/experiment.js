// One experiment: its state on top, and a card for each kind of result.

import { EXPERIMENTS, request } from "../api.js";
import { html, patch } from "../dom.js";
import { actionBar } from "../experiment/actions.js";
import { curvesCard } from "../experiment/curves.js";
import { downloadsCard } from "../experiment/downloads.js";
import { specCard } from "../experiment/spec.js";
import { summaryCard } from "../experiment/summary.js";
import { verdictsCard } from "../experiment/verdicts.js";
import { count, duration, experimentName, moment, sentence } from "../format.js";
import { poller } from "../poll.js";
import { listLink } from "../routes.js";
import {
  badge,
  errorNotice,
  heading,
  isUnfinished,
  noteItems,
  progress,
  setTitle,
  tagLinks,
} from "../widgets.js";

const PAUSE_MS = 1000;

export function experimentView({ id, query, signal }) {
  const path = `${EXPERIMENTS}/${id}`;
  const title = heading("Experiment");
  const overview = html("div", { class: "stack overview" });
  const results = html("div", { class: "stack" });
  const notice = errorNotice();
  let spec, cards, status;

  const refresh = poller({
    signal,
    async load(stop) {
      const experiment = await request(path, { signal: stop });
      spec ??= await request(`${path}/spec`, { signal: stop });
      return experiment;
    },
    show,
    pause: (experiment) => (isUnfinished(experiment) ? PAUSE_MS : null),
    fail(error) {
      notice.show(error);
      if (error.status === 404) showGone();
    },
  });
  const actions = actionBar({ id, path, signal, notice, onChange: refresh });

  function show(experiment) {
    setTitle(experimentName(experiment));
    patch(title, experimentName(experiment));
    patch(overview, describe(experiment));
    if (!cards) {
      cards = makeCards({ id, path, query, signal, spec, arms: experiment.arms });
      results.append(...cards.map((each) => each.element));
    }
    if (experiment.status !== status) {
      status = experiment.status;
      actions.offer(status);
      for (const each of cards) each.refresh?.();
    }
  }

  function showGone() {
    actions.element.hidden = results.hidden = true;
    patch(overview, html("a", { href: listLink() }, "See all experiments"));
  }

  refresh();
  return [html("div", { class: "bar" }, title, actions.element), notice.element, overview, results];
}

function makeCards(context) {
  const curves = curvesCard(context);
  return [
    curves,
    summaryCard(context),
    verdictsCard(context),
    downloadsCard(context, curves.selection),
    specCard(context),
  ];
}

function describe(experiment) {
  const { owner, error, created_at: created, started_at: start, finished_at: end } = experiment;
  const seconds = start && end ? (new Date(end) - new Date(start)) / 1000 : null;
  return [
    html(
      "div",
      { class: "facts" },
      html("a", { href: listLink({ owner }) }, owner),
      html("time", { datetime: created }, moment(created)),
      html("span", {}, count(experiment.arms.length, "arm")),
      html("code", {}, experiment.id),
      tagLinks(experiment.tags),
    ),
    html(
      "div",
      { class: "row" },
      html("span", { role: "status" }, badge(experiment.status)),
      progress(experiment.progress),
      seconds !== null && html("span", { class: "muted" }, `in ${duration(seconds)}`),
    ),
    error && html("p", { class: "notice bad" }, `${sentence(error.detail)} (${error.code})`),
    noteItems(experiment.notes),
  ];
}
