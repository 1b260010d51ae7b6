// The router. A view is a function of `{ id, query, signal }` that returns its elements;
// `signal` aborts when the reader leaves it.

import { currentRoute } from "./routes.js";
import { setUpSignOut } from "./sign-in.js";
import { experimentView } from "./views/experiment.js";
import { listView } from "./views/list.js";
import { missingView } from "./views/missing.js";
import { submitView } from "./views/submit.js";

const VIEWS = [
  [/^\/?$/, listView],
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
}

addEventListener("hashchange", () => {
  const focused = document.activeElement.id;
  showRoute();
  scrollTo(0, 0);
  // A control that changed the route, such as a filter, keeps the focus.
  (document.getElementById(focused) ?? outlet.querySelector("h1")).focus();
});

setUpSignOut();
showRoute();
