// Keeping a part of the page up to date.

import { setWaiting } from "./connection.js";
import { Away, isPassing } from "./failures.js";

const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10_000;
// Resting for a multiple of the time an answer took keeps large experiments cheap to watch.
const REST_FACTOR = 4;
const LONGEST_REST_MS = 15_000;

/**
 * Returns a function that starts the polling after a delay, and drops any answer in flight.
 *
 * - `load(signal)` fetches. It must change nothing, since it is retried while that may help.
 * - `show(answer)` displays what it fetched.
 * - `pause(answer)` gives the milliseconds until the next round, or null to stop.
 * - `notice` shows an error until the next success.
 * - `refused(error)` hears of an error that no retry would mend, which stops the polling.
 * - `outdated()` hears of any error while what is on show dates from before the restart.
 */
export function poller({ signal, load, show, pause = () => null, notice, refused, outdated }) {
  let current = new AbortController();
  let failures = 0;
  let isAnswered = false;

  async function round(stop) {
    const started = performance.now();
    try {
      const answer = await load(stop);
      stop.throwIfAborted();
      [failures, isAnswered] = [0, true];
      setWaiting(stop, null);
      notice?.clear();
      show(answer);
      const delay = pause(answer);
      const rest = Math.min(REST_FACTOR * (performance.now() - started), LONGEST_REST_MS);
      return delay && Math.max(delay, rest);
    } catch (error) {
      return stop.aborted ? null : delayAfter(error, stop);
    }
  }

  function delayAfter(error, stop) {
    if (!isAnswered) outdated?.();
    const away = error instanceof Away;
    setWaiting(stop, away ? error.detail : null);
    if (away) notice?.clear();
    else notice?.show(error);
    if (!isPassing(error)) {
      refused?.(error);
      return null;
    }
    const backoff = Math.min(RETRY_MS * 1.5 ** failures++, LONGEST_RETRY_MS);
    return Math.max(backoff, 1000 * (error.retryAfter ?? 0));
  }

  return async function restart(delay = 0) {
    current.abort();
    current = new AbortController();
    isAnswered = false;
    const stop = AbortSignal.any([signal, current.signal].filter(Boolean));
    stop.addEventListener("abort", () => setWaiting(stop, null));
    if (delay) await rest(delay);
    while (!stop.aborted && (delay = await round(stop))) await rest(delay);
  };
}

/** Ends early when the tab is looked at again, and never while it is hidden. */
async function rest(delay) {
  const resting = new AbortController();
  let timer;
  await new Promise((resolve) => {
    const wake = () => document.hidden || resolve();
    timer = setTimeout(wake, delay);
    document.addEventListener("visibilitychange", wake, { signal: resting.signal });
  });
  clearTimeout(timer);
  resting.abort();
}
