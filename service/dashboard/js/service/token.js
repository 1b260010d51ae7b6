// The token, which all tabs share.

import { storageKey } from "../storage.js";

const KEY = storageKey("token");
const changes = new EventTarget();

export const storedToken = () => localStorage.getItem(KEY);

let announced = storedToken();

/** Null forgets it. */
export function storeToken(token) {
  if (token) localStorage.setItem(KEY, token);
  else localStorage.removeItem(KEY);
  announce();
}

/** Hears of changes in this tab and in the others. */
export function onTokenChange(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

function announce() {
  if (announced === storedToken()) return;
  announced = storedToken();
  changes.dispatchEvent(new Event("change"));
}

addEventListener("storage", announce);
// A page that Back brings out of the browser's cache has heard nothing meanwhile.
addEventListener("pageshow", announce);
