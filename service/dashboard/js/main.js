// The router. A view is a function of `{ id, query, signal }` that returns its elements;
// `signal` aborts when the reader leaves it.

import { notePlace, returnToPlace } from "./places.js";
import { currentRoute } from "./routes.js";
import { onTokenChange } from "./service/token.js";
import { setUpAccount } from "./service/viewer.js";
import { assessView } from "./views/assess.js";
import { experimentView } from "./views/experiment.js";
import { listView } from "./views/list.js";
import { missingView } from "./views/missing.js";
import { submitView } from "./views/submit.js";

const VIEWS = [
  [/^\/?$/, listView],
  [/^\/assess$/, assessView],
  [/^\/new$/, submitView],
  [/^\/experiments\/(\w+)$/, experimentView],
  [/^/, missingView],
];

const outlet = document.getElementById("view");
let visit = new AbortController();

function showRoute() {
  visit.abort();
  visit = new AbortController();
  const { path, query } = currentRoute();
  const [pattern, view] = VIEWS.find(([each]) => each.test(path));
  const [, id] = pattern.exec(path);
  outlet.replaceChildren(...view({ id, query, signal: visit.signal }));
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.hash === `#${path || "/"}` ? "page" : null;
  }
  returnToPlace(outlet, visit.signal);
}

addEventListener("hashchange", ({ oldURL }) => {
  notePlace(new URL(oldURL).hash);
  showRoute();
  outlet.querySelector("h1").focus({ preventScroll: true });
});
addEventListener("pagehide", () => notePlace(location.hash));

// A view is one member's, and ends with their session. What they typed is kept under their name.
onTokenChange(showRoute);

setUpAccount();
showRoute();
