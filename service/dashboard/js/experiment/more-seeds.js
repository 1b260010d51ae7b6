// Running an experiment again with more seeds.

import { showDialog } from "../dialog.js";
import { html } from "../dom.js";
import { count, number } from "../format.js";
import { EXPERIMENTS } from "../service/request.js";
import { submission, Unready } from "../submission.js";
import { caption, field } from "../widgets.js";

// No spec lists more. The service's own limit is lower, and its check says so.
const MOST_SEEDS = 100_000;
// Tuning takes its seeds from the top of the 32 bits.
const FIRST_SEEDS_BELOW = 2 ** 31;

/** `needed` has the seeds that the conclusion asks for, in each condition that it leaves open. */
export async function askForMoreSeeds(spec, needed, signal) {
  const old = Array.isArray(spec.seeds) ? spec.seeds : [...Array(spec.seeds).keys()];
  const nearest = needed.length ? Math.min(...needed) : null;
  // Seeds that followed from the spec would be the same for each rerun, and would confirm nothing.
  const first = Math.floor(Math.random() * FIRST_SEEDS_BELOW);
  const open = new AbortController();

  const amount = html("input", {
    type: "number",
    min: 1,
    max: MOST_SEEDS,
    required: true,
    value: Math.min(nearest ?? 2 * old.length, MOST_SEEDS),
  });
  const keep = html("input", { type: "checkbox" });

  function body() {
    if (!amount.validity.valid) throw new Unready(`give 1 to ${count(MOST_SEEDS, "seed")}`);
    const seeds = [...(keep.checked ? old : []), ...seedsFrom(first, amount.valueAsNumber, old)];
    return JSON.stringify({ ...spec, seeds });
  }

  const rerun = submission({
    signal: AbortSignal.any([signal, open.signal]),
    address: EXPERIMENTS,
    verb: "Run again",
    body,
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

function seedsFrom(first, amount, old) {
  const taken = new Set(old);
  const seeds = [];
  for (let seed = first; seeds.length < amount; seed += 1) {
    if (!taken.has(seed)) seeds.push(seed);
  }
  return seeds;
}
