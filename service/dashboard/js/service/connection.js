// The banner that says when the service is away.

import { patch } from "../dom.js";
import { sentence } from "../format.js";

/** Why each poll that waits for the service does so. */
const waiting = new Map();

/** Without a reason, the poll waits no longer. */
export function setWaiting(poll, reason) {
  if (reason) waiting.set(poll, reason);
  else waiting.delete(poll);
  const [first] = waiting.values();
  const text = first && `${sentence(first)} This page will catch up by itself.`;
  patch(document.getElementById("connection"), text);
}

export function endWaiting() {
  for (const poll of waiting.keys()) setWaiting(poll, null);
}
