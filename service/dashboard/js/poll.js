// Keeping a part of the page up to date, and saying so when the service is away.

import { Away } from "./api.js";
import { patch } from "./dom.js";

const RETRY_MS = 2000;
// Resting for a multiple of the time an answer took keeps large experiments cheap to watch.
const REST_FACTOR = 4;
const LONGEST_REST_MS = 15_000;
const AWAY_TEXT = "The service is not answering. This page will catch up when it is back.";

const waitingForService = new Set();

/**
 * Returns a function that starts the polling, or starts it afresh and drops any answer in flight.
 *
 * - `load(signal)` fetches, and is retried while the service is away.
 * - `show(answer)` displays what it fetched.
 * - `pause(answer)` gives the milliseconds until the next round, or null to stop.
 * - `fail(error)` hears of any other error, which also stops it.
 */
export function poller({ signal, load, show, pause = () => null, fail }) {
  let current = new AbortController();

  async function round(stop) {
    const started = performance.now();
    try {
      const answer = await load(stop);
      stop.throwIfAborted();
      setWaiting(stop, false);
      show(answer);
      const delay = pause(answer);
      const rest = Math.min(REST_FACTOR * (performance.now() - started), LONGEST_REST_MS);
      return delay && Math.max(delay, rest);
    } catch (error) {
      if (stop.aborted) return null;
      setWaiting(stop, error instanceof Away);
      if (error instanceof Away) return RETRY_MS;
      fail(error);
      return null;
    }
  }

  return async function restart() {
    current.abort();
    current = new AbortController();
    const stop = AbortSignal.any([signal, current.signal]);
    stop.addEventListener("abort", () => setWaiting(stop, false));
    while (!stop.aborted) {
      const delay = await round(stop);
      if (!delay) return;
      await new Promise((resolve) => setTimeout(resolve, delay));
      await tabVisible();
    }
  };
}

function setWaiting(poll, waiting) {
  if (waiting) waitingForService.add(poll);
  else waitingForService.delete(poll);
  patch(document.getElementById("connection"), waitingForService.size > 0 && AWAY_TEXT);
}

async function tabVisible() {
  while (document.hidden) {
    await new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, { once: true });
    });
  }
}
