// Pricing an experiment as it is being written, and submitting it.

import { armName, shownOnce } from "./arms.js";
import { html, patch } from "./dom.js";
import { count, duration, sentence } from "./format.js";
import { experimentLink, withQuery } from "./routes.js";
import { poller } from "./service/poll.js";
import { ask, randomKey, request } from "./service/request.js";
import { actionButton, errorNotice, noteItems, prose } from "./widgets.js";

const TYPING_PAUSE_MS = 600;
const LISTED_ARMS = 100;
const HEADERS = { "Content-Type": "application/json" };

/** Why there is nothing to send yet. It is no fault until the reader asks to send it. */
export class Unready extends Error {}

/**
 * - `body(signal)` gives the JSON to post to `address`, or throws `Unready`.
 * - `locate(faults, signal)` may add to the service's faults, which `showFaults(faults, reveal)`
 *   then displays in place of a plain list.
 * - `placeOf(pointer)` may say where on the page a fault lies.
 * - `remedies(fault)` may give controls that mend a fault.
 * - `onSubmitted()` is called before the experiment's page opens.
 */
export function submission({ signal, address, verb, body, ...hooks }) {
  const { locate, showFaults, placeOf, remedies, onSubmitted } = hooks;
  const estimate = html("div", { class: "stack estimate" });
  const summary = html("div", { class: "stack", role: "status" });
  const [checkNotice, submitNotice] = [errorNotice(), errorNotice()];
  let sent = null;

  /** Gives `{ answer, faults, lack }`. Faults are an answer too, and no error. */
  async function attempt(send, stop) {
    try {
      return { answer: await send(await body(stop)), faults: [] };
    } catch (error) {
      if (error instanceof Unready) return { lack: error, faults: [] };
      if (!error.errors?.length) throw error;
      return { faults: (await locate?.(error.errors, stop)) ?? error.errors };
    }
  }

  function listed(fault) {
    const place = placeOf?.(fault.pointer);
    const text = sentence(place ? `${place}: ${fault.detail}` : fault.detail);
    return [html("p", { class: "notice bad" }, prose(text)), remedies?.(fault)];
  }

  function show({ answer: plan, faults, lack }, reveal = false) {
    element.ariaBusy = null;
    showFaults?.(faults, reveal);
    const hint = lack && html("p", { class: "notice" }, sentence(lack.message));
    patch(summary, plan && price(plan), hint, !showFaults && faults.map(listed));
    patch(estimate, plan && details(plan));
  }

  const dryRun = withQuery(address, { dry_run: true });
  const check = poller({
    signal,
    load: (stop) => attempt((json) => ask(dryRun, json, { signal: stop, headers: HEADERS }), stop),
    show,
    notice: checkNotice,
    outdated: () => show({ faults: [] }),
  });

  /** One key for one body: sending it again after a lost answer makes no second experiment. */
  function post(json) {
    if (sent?.json !== json) sent = { json, key: randomKey() };
    const headers = { ...HEADERS, "Idempotency-Key": sent.key };
    return request(address, { method: "POST", headers, body: json });
  }

  async function submit() {
    // If it fails again, the button's own notice says so.
    checkNotice.clear();
    const { answer: experiment, faults, lack } = await attempt(post, signal);
    if (faults.length) return show({ faults }, true);
    if (lack) {
      show({ faults });
      throw lack;
    }
    onSubmitted?.();
    if (!signal.aborted) location.hash = experimentLink(experiment.id);
  }

  const notices = [submitNotice.element, checkNotice.element];
  const element = html("div", { class: "stack submission" }, notices, summary, estimate);
  return {
    element,
    button: actionButton(verb, submit, submitNotice, { class: "primary" }),
    /** Price it again, once the typing has paused. */
    changed(delay = TYPING_PAUSE_MS) {
      element.ariaBusy = "true";
      submitNotice.clear();
      check(delay);
    },
  };
}

function price({ arms, runs, runs_left: left, steps, cpu_seconds_left: seconds }) {
  const work =
    left < runs
      ? `${count(left, "run")} beside those that are stored already`
      : `${count(runs, "run")}, ${count(steps, "step")}`;
  const ready = `Ready to run: ${count(arms.length, "arm")}, ${work}.`;
  return html("p", { class: "notice good" }, `${ready} Estimated CPU time: ${duration(seconds)}.`);
}

function details({ arms, notes }) {
  const distinct = shownOnce(arms);
  const item = (arm) => html("li", { value: arm.index }, armName(arm));
  const others = distinct.length - LISTED_ARMS;
  const list = { class: "scroller", tabindex: 0, "aria-label": "Arms" };
  return [
    noteItems(notes),
    html("ol", list, distinct.slice(0, LISTED_ARMS).map(item)),
    others > 0 && html("p", { class: "caption" }, `and ${count(others, "more arm")}`),
  ];
}
