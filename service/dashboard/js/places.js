// Coming back to the same place on a page. The browser's own way gives up before the content
// has arrived.

import { keptInTab } from "./storage.js";

const REMEMBERED = 50;
const kept = keptInTab("places");

history.scrollRestoration = "manual";

/** Note the reader's place on the page at `hash`, which is about to go. */
export function notePlace(hash) {
  const place = { top: scrollY, link: document.activeElement.closest("main a")?.hash };
  const others = (kept.read() ?? []).filter(([each]) => each !== hash);
  kept.write([[hash, place], ...others].slice(0, REMEMBERED));
}

/** After Back, Forward or a reload, go to the noted place as soon as `view` reaches that far. */
export function returnToPlace(view, signal) {
  const place = history.state?.visited && new Map(kept.read()).get(location.hash);
  history.replaceState({ ...history.state, visited: true }, "");
  scrollTo(0, 0);
  if (!place) return;

  const waiting = new AbortController();
  const stop = AbortSignal.any([signal, waiting.signal]);
  const growth = new ResizeObserver(() => {
    const link = [...view.querySelectorAll("a")].find(({ hash }) => hash === place.link);
    link?.focus({ preventScroll: true });
    scrollTo(0, place.top);
    if (scrollY > place.top - 1 && (link || !place.link)) waiting.abort();
  });
  growth.observe(view);
  stop.addEventListener("abort", () => growth.disconnect());
  // A reader who has moved on is left alone.
  for (const move of ["wheel", "keydown", "pointerdown"]) {
    addEventListener(move, () => waiting.abort(), { signal: stop });
  }
}
