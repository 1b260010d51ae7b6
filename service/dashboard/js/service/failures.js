// The ways in which a request fails, in words for the reader.

import { size } from "../format.js";

export const CUT_SHORT = "the answer was cut short";

const AWAY_STATUSES = [502, 503, 504];
const POINTER = /(?<=^|: )(?:\/[^\s/:]+)+(?=: )/g;

export const pointerParts = (pointer) =>
  pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));

/** As a sweep names a field, such as `algorithms.0.c`. */
export const fieldPath = (pointer) => pointerParts(pointer).join(".");

const withPaths = (detail) => detail.replace(POINTER, (pointer) => `\`${fieldPath(pointer)}\``);

/**
 * A refusal. `errors` lists the `{ pointer, detail }` of each field at fault. One without a `code`
 * is not the service's own.
 */
class Problem extends Error {
  constructor(status, { code, detail, errors = [] }) {
    super(withPaths(detail ?? `the service answered with status ${status}`));
    this.code = code;
    this.status = status;
    this.errors = errors.map((fault) => ({ ...fault, detail: withPaths(fault.detail) }));
  }
}

/** The service, or something it needs, does not answer. `retryAfter` is in seconds, or null. */
export class Away extends Error {
  constructor(detail = "the service is not answering", retryAfter = null) {
    super(`${detail}; try again in a moment`);
    this.detail = detail;
    this.retryAfter = retryAfter;
  }
}

/** Whether the same request may succeed later. A proxy may say 404 or 429 during an upgrade. */
export function isPassing(error) {
  if (!(error instanceof Problem)) return error instanceof Away;
  return error.status >= 500 || (!error.code && error.status !== 413);
}

/** The error for an answer that is no success. A proxy's own pages are not JSON. */
export async function failureOf(response, body) {
  const problem = (await response.json().catch(() => null)) ?? {};
  const { status } = response;
  if (AWAY_STATUSES.includes(status)) {
    const retryAfter = Number(response.headers.get("Retry-After")) || null;
    // The service's own advice follows a semicolon, and is meant for programs.
    return new Away(problem.detail?.split("; ")[0], retryAfter);
  }
  if (status === 413 && !problem.code) {
    problem.detail =
      `a proxy in front of the service refused these ${size(new Blob([body]).size)} as too ` +
      "large; whoever runs it can raise its limit, which nginx calls client_max_body_size";
  }
  return new Problem(status, problem);
}
