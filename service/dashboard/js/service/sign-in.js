// The form that asks for a token. It covers the view, whose requests wait for it.

import { endWaiting } from "./connection.js";
import { onTokenChange, storedToken, storeToken } from "./token.js";

const PATIENCE_MS = 15_000;
const UNKNOWN = "That token is unknown or has been revoked.";
const UNCHECKED = "The service is not answering, so the token was not checked. Try again.";
const NOT_DONE = "What you last asked for was not done. Sign in, and do it again if you want it.";

const form = document.getElementById("sign-in");
const alert = form.querySelector("[role=alert]");
const progress = form.querySelector("[role=status]");
const view = document.getElementById("view");
let answer = null;

/** Resolves once a token has been entered, in any tab. All who ask meanwhile share the form. */
export function askForToken() {
  // From now on, the polls wait for the reader and not for the service.
  endWaiting();
  answer ??= showForm().finally(() => (answer = null));
  return answer;
}

export const sayNotDone = () => alert.append(` ${NOT_DONE}`);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (progress.textContent) return;
  [progress.textContent, alert.textContent] = ["Checking the token…", ""];
  const token = form.elements.token.value.trim();
  const headers = { Authorization: `Bearer ${token}` };
  const options = { headers, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) };
  const answered = await fetch("v1/me", options).catch(() => null);
  progress.textContent = "";
  if (answered?.ok) storeToken(token);
  else alert.textContent = answered?.status === 401 ? UNKNOWN : UNCHECKED;
});

async function showForm() {
  alert.textContent = storedToken() ? UNKNOWN : "";
  storeToken(null);
  setAsking(true);
  form.elements.token.focus();

  const waiting = new AbortController();
  await new Promise((resolve) => onTokenChange(() => storedToken() && resolve(), waiting.signal));
  waiting.abort();
  form.reset();
  setAsking(false);
  view.querySelector("h1").focus();
}

function setAsking(asking) {
  form.hidden = !asking;
  view.hidden = asking;
}
