// The form that asks for a token. It covers the view, whose requests wait for it.

import { onTokenChange, storedToken, storeToken } from "./token.js";

const UNKNOWN = "That token is unknown or has been revoked.";
const UNCHECKED = "The service is not answering, so the token was not checked. Try again.";
const NOT_DONE = "What you last asked for was not done. Sign in, and do it again if you want it.";

const form = document.getElementById("sign-in");
const alert = form.querySelector("[role=alert]");
const view = document.getElementById("view");
let answer = null;

/** Resolves once a token has been entered, in any tab. All who ask meanwhile share the form. */
export function askForToken() {
  answer ??= showForm().finally(() => (answer = null));
  return answer;
}

export const sayNotDone = () => alert.append(` ${NOT_DONE}`);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = form.elements.token.value.trim();
  const options = { headers: { Authorization: `Bearer ${token}` }, cache: "no-store" };
  const answered = await fetch("v1/me", options).catch(() => null);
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
