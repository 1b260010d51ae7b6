// A figure that the service draws, at the width of its place on the page.

import { clamp } from "./chart/scale.js";
import { html, patch } from "./dom.js";
import { withQuery } from "./routes.js";
import { poller } from "./service/poll.js";
import { asBlob, ask, request } from "./service/request.js";
import { errorNotice } from "./widgets.js";

const PIXELS_AN_INCH = 96;
const NARROWEST_INCHES = 3.5;

/**
 * `source(signal)` gives the image's `{ path, query, body, description }`, or null for none.
 * One that has a body is asked for by POST. `reword(error)` gives what to show for a refusal, or
 * null for nothing.
 */
export function figure({ signal, source, widest = 10, reword = (error) => error }) {
  const notice = errorNotice();
  const frame = html("div", { class: "figure" });
  const element = html("div", { class: "stack" }, notice.element, frame);
  let shown = null;

  async function load(stop) {
    const { path, query, body, description } = (await source(stop)) ?? {};
    if (!path) return null;
    const inches = clamp(element.clientWidth / PIXELS_AN_INCH, NARROWEST_INCHES, widest);
    const address = withQuery(path, { ...query, format: "svg", width: inches.toFixed(1) });
    const options = { read: asBlob, signal: stop };
    const image = await (body ? ask(address, body, options) : request(address, options));
    return { image, description };
  }

  function show(drawn) {
    URL.revokeObjectURL(shown);
    shown = drawn && URL.createObjectURL(drawn.image);
    frame.ariaBusy = null;
    patch(frame, drawn && html("img", { src: shown, alt: drawn.description }));
  }

  function refused(error) {
    const said = reword(error);
    if (said) notice.show(said);
    else notice.clear();
  }

  const restart = poller({ signal, load, show, notice, refused, outdated: () => show(null) });
  signal.addEventListener("abort", () => URL.revokeObjectURL(shown));

  return {
    element,
    /** The delay lets a new figure get its place first, and a held arrow key come to rest. */
    redraw(delay = 100) {
      frame.ariaBusy = "true";
      restart(delay);
    },
  };
}
