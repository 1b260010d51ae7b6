// Talking to the service. Paths are relative, so the page works wherever it is served from.

import { Away, CUT_SHORT, failureOf } from "./failures.js";
import { askForToken, sayNotDone } from "./sign-in.js";
import { storedToken } from "./token.js";

export const EXPERIMENTS = "v1/experiments";
/** How long the service may stay silent on a question that costs it nothing. */
export const BRIEF_MS = 15_000;

const PATIENCE_MS = 120_000;

const asJson = (response) => response.json();
export const asText = (response) => response.text();
export const asBlob = (response) => response.blob();

/** `crypto.randomUUID` exists only over HTTPS and on localhost. */
export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("x");

/**
 * Send a request, and return its body as `read(response)` gives it: by default, as JSON.
 *
 * A 401 brings up the sign-in form. A `safe` request, which changes nothing, waits for it and is
 * sent again. Any other fails: whoever signs in next has not asked for it.
 */
export async function request(path, { method = "GET", safe = method === "GET", ...options } = {}) {
  for (;;) {
    const token = storedToken();
    const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
    try {
      return await exchange(path, { ...options, method, headers });
    } catch (error) {
      if (error.status !== 401) throw error;
      const signedIn = token === storedToken() && askForToken();
      if (!safe) {
        sayNotDone();
        throw error;
      }
      await signedIn;
    }
  }
}

/** A question that needs a body, and changes nothing. */
export const ask = (path, body, options) =>
  request(path, { ...options, method: "POST", safe: true, body });

/** Gives up after `patience` without a byte. `onProgress` hears how many have arrived. */
async function exchange(path, { read = asJson, patience = PATIENCE_MS, onProgress, ...options }) {
  const silence = new AbortController();
  let timer;
  let received = 0;

  function heard(bytes) {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), patience);
    received += bytes;
    if (received) onProgress?.(received);
  }

  let failure;
  try {
    heard(0);
    const signal = AbortSignal.any([silence.signal, options.signal].filter(Boolean));
    const response = await fetch(path, { ...options, signal, cache: "no-store" });
    if (response.ok) return await read(watched(response, heard));
    failure = await failureOf(response, options.body);
  } catch {
    options.signal?.throwIfAborted();
    failure = new Away(received ? CUT_SHORT : undefined);
  } finally {
    clearTimeout(timer);
  }
  throw failure;
}

function watched(response, heard) {
  const counting = new TransformStream({
    transform(piece, onward) {
      heard(piece.length);
      onward.enqueue(piece);
    },
  });
  return new Response(response.body?.pipeThrough(counting), { headers: response.headers });
}
