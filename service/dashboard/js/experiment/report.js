import { request } from "../api.js";
import { poller } from "../poll.js";

const PAUSE_MS = 2500;

/**
 * Show the report at `address()`, again and again while runs are finishing.
 * Returns the function that starts this, to call whenever the address or the status changes.
 */
export function reportPoller({ signal, address, show, notice }) {
  return poller({
    signal,
    load: (stop) => request(address(), { signal: stop }),
    show(report) {
      notice.clear();
      show(report);
    },
    pause: ({ status }) => (status === "running" ? PAUSE_MS : null),
    fail: notice.show,
  });
}
