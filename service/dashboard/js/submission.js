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

/**
 * - `body(signal)` gives the JSON to post to `address`, or null while something is missing.
 * - `locate(faults, signal)` may add to the service's faults, which `showFaults(faults, reveal)`
 *   then displays in place of a plain list.
 * - `priced(signal)` may give another body for the price, and `missing()` says what is missing.
 * - `remedies(fault)` may give controls that mend a fault.
 * - `onSubmitted()` is called before the experiment's page opens.
 */
export function submission({ signal, address, verb, body, priced = body, ...hooks }) {
  const { locate, showFaults, missing, remedies, onSubmitted } = hooks;
  const estimate = html("div", { class: "stack estimate" });
  const summary = html("div", { class: "stack", role: "status" });
  const [checkNotice, submitNotice] = [errorNotice(), errorNotice()];
  let sent = null;

  /** Gives `{ answer, faults }`. Faults are an answer too, and no error. */
  async function attempt(written, send, stop) {
    try {
      const json = await written(stop);
      return { answer: json && (await send(json)), faults: [] };
    } catch (error) {
      if (!error.errors?.length) throw error;
      return { faults: (await locate?.(error.errors, stop)) ?? error.errors };
    }
  }

  const listed = (fault) => [faultItem(fault), remedies?.(fault)];

  function show({ answer: plan, faults }, reveal = false) {
    element.ariaBusy = null;
    showFaults?.(faults, reveal);
    patch(summary, plan && price(plan), !showFaults && faults.map(listed));
    patch(estimate, plan && details(plan));
  }

  const dryRun = withQuery(address, { dry_run: true });
  const check = poller({
    signal,
    load: (stop) =>
      attempt(priced, (json) => ask(dryRun, json, { signal: stop, headers: HEADERS }), stop),
    show,
    notice: checkNotice,
    refused: () => show({ faults: [] }),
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
    const { answer: experiment, faults } = await attempt(body, post, signal);
    if (faults.length) return show({ faults }, true);
    if (!experiment) throw new Error(missing());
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

function price({ arms, runs, steps, estimated_cpu_seconds: seconds }) {
  const sizes = [count(arms.length, "arm"), count(runs, "run"), count(steps, "step")].join(", ");
  const text = `Ready to run: ${sizes}. Estimated CPU time: ${duration(seconds)}.`;
  return html("p", { class: "notice good" }, text);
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

function faultItem({ pointer, detail }) {
  const name = pointer.split("/").findLast((part) => /\D/.test(part));
  const text = name ? [html("code", {}, name), prose(`: ${detail}`)] : prose(sentence(detail));
  return html("p", { class: "notice bad" }, text);
}
