// Running an experiment again with more seeds.

import { showDialog } from "../dialog.js";
import { html } from "../dom.js";
import { count, number } from "../format.js";
import { EXPERIMENTS, request } from "../service/request.js";
import { submission } from "../submission.js";
import { caption, field } from "../widgets.js";

const SEED_LIMIT = 2 ** 32;

/** `needed` has the service's estimate of the seeds that each inconclusive pair needs. */
export async function askForMoreSeeds(spec, needed, signal) {
  const { seeds: most } = await request("v1/editor/limits", { signal });
  const old = Array.isArray(spec.seeds) ? spec.seeds : [...Array(spec.seeds).keys()];
  const nearest = needed.length ? Math.min(...needed) : null;
  const open = new AbortController();

  const amount = html("input", {
    type: "number",
    min: 1,
    max: most,
    required: true,
    value: Math.min(Math.max(nearest, 2 * old.length), most),
  });
  const keep = html("input", { type: "checkbox" });

  function withSeeds(kept) {
    if (!amount.validity.valid) throw new Error(`give 1 to ${count(most, "seed")}`);
    return JSON.stringify({ ...spec, seeds: [...kept, ...newSeeds(old, amount.valueAsNumber)] });
  }

  const rerun = submission({
    signal: AbortSignal.any([signal, open.signal]),
    address: EXPERIMENTS,
    verb: "Run again",
    body: () => withSeeds(keep.checked ? old : []),
    // The old seeds' runs are stored, and cost nothing.
    priced: () => withSeeds([]),
  });
  amount.oninput = keep.onchange = () => rerun.changed();
  // The form's only button that submits it is Close.
  amount.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    rerun.button.click();
  });
  rerun.changed(0);

  const content = [
    field("New seeds", amount),
    nearest && caption(`About ${number(nearest)} would settle the closest of the open verdicts.`),
    html("label", { class: "check" }, keep, `Also keep the ${count(old.length, "old seed")}`),
    caption(
      "Keeping them narrows the intervals, but adding seeds until a verdict appears voids it.",
    ),
    rerun.element,
    html("div", { class: "row" }, rerun.button, html("button", {}, "Close")),
  ];
  await showDialog("Run it again with more seeds", content, signal);
  open.abort();
}

/** Those that follow the greatest old one, so that each rerun of a rerun gets new ones too. */
function newSeeds(old, amount) {
  const taken = new Set(old);
  const seeds = [];
  for (let seed = old.reduce((a, b) => Math.max(a, b)); seeds.length < amount;) {
    seed = (seed + 1) % SEED_LIMIT;
    if (!taken.has(seed)) seeds.push(seed);
  }
  return seeds;
}
