// The cards of an experiment, and the two reports that feed them all.

import { roughly } from "../format.js";
import { withQuery } from "../routes.js";
import { poller } from "../service/poll.js";
import { request } from "../service/request.js";
import { errorNotice } from "../widgets.js";
import { armsCard } from "./arms.js";
import { baselineChoice } from "./baseline.js";
import { conclusionCard } from "./conclusion.js";
import { curvesCard } from "./curves.js";
import { downloadsCard } from "./downloads.js";
import { mapsCard } from "./maps.js";
import { sharesCard, tasksCard } from "./parts.js";
import { specCard } from "./spec.js";
import { sweepCard } from "./sweep.js";
import { tuningCard } from "./tuning.js";
import { waysCard } from "./ways.js";

const PAUSE_MS = 2500;

/** A card is `{ element, show }`. `show` takes `{ summary, comparison }`. */
export function resultCards(context) {
  const { path, signal } = context;
  const notice = errorNotice();
  const baseline = baselineChoice(context, () => compareAgain());
  const [curves, sweep, maps] = [curvesCard, sweepCard, mapsCard].map((make) => make(context));
  const comparing = [conclusionCard(context), armsCard(context, baseline)];
  const cards = [
    comparing[0],
    waysCard(),
    sweep,
    comparing[1],
    curves,
    tuningCard(),
    sharesCard(context),
    tasksCard(),
    maps,
    downloadsCard(context, { curves, sweep, maps, baseline }),
    specCard(context),
  ];
  let reports = null;
  let isStale = true;

  async function load(stop) {
    const get = (address) => request(address, { signal: stop });
    const [summary, comparison] = await Promise.all([
      isStale ? get(`${path}/summary`) : reports.summary,
      get(withQuery(`${path}/comparison`, baseline.query())),
    ]);
    return { summary, comparison };
  }

  function show(latest) {
    // Another baseline changes no figure, and figures are slow to draw.
    for (const each of isStale ? cards : comparing) each.show?.(latest);
    reports = latest;
    isStale = latest.summary.status === "running";
  }

  const compareAgain = poller({ signal, load, show, notice, pause: () => isStale && PAUSE_MS });
  return {
    elements: [notice.element, ...cards.map((each) => each.element)],
    refresh() {
      isStale = true;
      compareAgain();
    },
    /** The numbers of new seeds that the conclusion asks for. */
    seedsNeeded: () =>
      (reports?.comparison.recommendations ?? [])
        .filter((each) => each.outcome === "undecided" && each.seeds_needed)
        .map((each) => roughly(each.seeds_needed)),
  };
}
