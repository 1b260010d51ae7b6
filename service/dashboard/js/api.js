// Talking to the service.

import { askForToken, storedToken } from "./sign-in.js";

export const EXPERIMENTS = "/v1/experiments";

const AWAY_STATUSES = [502, 503, 504];

/** The service refused. `errors` lists the `{ pointer, detail }` of each field at fault. */
export class Problem extends Error {
  constructor(status, { detail = `the service answered with status ${status}`, errors = [] }) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }
}

/** The service, or something it needs, does not answer. Trying again may help. */
export class Away extends Error {
  constructor() {
    super("the service is not answering; try again in a moment");
  }
}

/**
 * Send a request, and return its body as `read` ("json", "blob" or "text") gives it.
 * A 401 holds the request until the reader has signed in, so no view needs to know of tokens.
 */
export async function request(path, { read = "json", headers, ...options } = {}) {
  for (;;) {
    const token = storedToken();
    const authorization = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await overNetwork(
      fetch(path, { ...options, headers: { ...headers, ...authorization }, cache: "no-store" }),
    );
    if (response.ok) return overNetwork(response[read]());
    if (AWAY_STATUSES.includes(response.status)) throw new Away();
    // A proxy's error page is not JSON.
    const problem = await response.json().catch(() => ({}));
    if (response.status !== 401) throw new Problem(response.status, problem);
    if (token === storedToken()) await askForToken();
  }
}

async function overNetwork(transfer) {
  try {
    return await transfer;
  } catch (error) {
    throw error.name === "AbortError" ? error : new Away();
  }
}
