// Text that was typed and not yet submitted, by what it started from.
//
// The browser's copy outlasts the tab. The tab's own copy comes first, so that two tabs with the
// same start do not take each other's text. Text that was submitted stays in the tab's history.

import { viewersOwn } from "../service/viewer.js";
import { storageKey, tryToStore } from "../storage.js";

/** Drafts that were too large for the browser to store. */
const unstored = new Map();

addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());

export function draftOf(source) {
  const name = viewersOwn(`draft ${source}`);
  const key = storageKey(name);
  let latest = unstored.get(name) ?? sessionStorage.getItem(key) ?? localStorage.getItem(key);

  const keepForBack = (text) => history.replaceState({ ...history.state, [name]: text }, "");

  return {
    text: latest ?? history.state?.[name] ?? null,
    /** So that Back returns to it, though a new visit starts afresh. */
    keepForBack,
    keep(text) {
      latest = text;
      tryToStore(localStorage, name, text);
      if (tryToStore(sessionStorage, name, text)) unstored.delete(name);
      else unstored.set(name, text);
    },
    drop() {
      keepForBack(null);
      unstored.delete(name);
      sessionStorage.removeItem(key);
      if (localStorage.getItem(key) === latest) localStorage.removeItem(key);
    },
  };
}
