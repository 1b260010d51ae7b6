// One experiment: its state on top, then its conclusion, and a card for each kind of result.

import { html, patch } from "../dom.js";
import { actionBar } from "../experiment/actions.js";
import { resultCards } from "../experiment/results.js";
import { count, duration, experimentName, moment, sentence } from "../format.js";
import { listLink } from "../routes.js";
import { poller } from "../service/poll.js";
import { BRIEF_MS, EXPERIMENTS, request } from "../service/request.js";
import { viewer } from "../service/viewer.js";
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

const BUSY_MS = 1000;
// An ended experiment can still be resumed or deleted by someone else.
const IDLE_MS = 10_000;

export function experimentView({ id, signal }) {
  const path = `${EXPERIMENTS}/${id}`;
  const title = heading("Experiment");
  const overview = html("div", { class: "stack overview" });
  const content = html("div", { class: "stack" });
  const notice = errorNotice();
  // The cards stop asking once the experiment is gone.
  const existence = new AbortController();
  let arms, spec, results, actions, stage;

  async function load(stop) {
    const address = arms ? `${path}?arms=false` : path;
    const experiment = await request(address, { signal: stop, patience: BRIEF_MS });
    arms ??= experiment.arms;
    spec ??= await request(`${path}/spec`, { signal: stop });
    return { experiment, me: await viewer(stop) };
  }

  function show({ experiment, me }) {
    if (!results) setUp();
    setTitle(experimentName(experiment));
    patch(title, experimentName(experiment));
    patch(overview, describe(experiment, arms));
    actions.offer(experiment, me);
    // It may have been resumed, and have ended again, between two looks.
    const latest = `${experiment.status} ${experiment.finished_at}`;
    if (latest !== stage) results.refresh();
    stage = latest;
  }

  function setUp() {
    const context = { id, path, spec, arms, signal: AbortSignal.any([signal, existence.signal]) };
    results = resultCards(context);
    actions = actionBar({ ...context, seedsNeeded: results.seedsNeeded, onChange: refresh });
    const [buttons, failure] = actions.elements;
    top.append(buttons);
    top.after(failure);
    content.append(...results.elements);
  }

  function refused(error) {
    if (error.code !== "experiment_not_found") return;
    existence.abort();
    if (results) notice.show(new Error("this experiment has been deleted"));
    for (const each of [content, ...(actions?.elements ?? [])]) each.remove();
    patch(overview, html("a", { href: listLink() }, "See all experiments"));
  }

  const pause = ({ experiment }) => (isUnfinished(experiment) ? BUSY_MS : IDLE_MS);
  const refresh = poller({ signal, load, show, pause, notice, refused });
  refresh();
  const top = html("div", { class: "bar" }, title);
  return [top, notice.element, overview, content];
}

function describe(experiment, arms) {
  const { owner, error, created_at: created, running_seconds: seconds } = experiment;
  const reused = experiment.progress.runs_reused;
  const aside = (text) => html("span", { class: "muted" }, text);
  return [
    html(
      "div",
      { class: "facts" },
      html("a", { href: listLink({ owner }) }, owner),
      html("time", { datetime: created }, moment(created)),
      html("span", {}, count(arms.length, "arm")),
      html("code", {}, experiment.id),
      tagLinks(experiment.tags),
    ),
    html(
      "div",
      { class: "row" },
      html("span", { role: "status" }, badge(experiment.status)),
      progress(experiment.progress),
      !isUnfinished(experiment) && seconds !== null && aside(`in ${duration(seconds)} of work`),
      reused > 0 && aside(`(${count(reused, "run")} reused)`),
    ),
    error && html("p", { class: "notice bad" }, `${sentence(error.detail)} (${error.code})`),
    noteItems(experiment.notes),
  ];
}
