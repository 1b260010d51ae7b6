// Small pieces that several views share.

import { html, patch } from "./dom.js";
import { count, number, sentence, sweptValues } from "./format.js";
import { listLink } from "./routes.js";

export const isUnfinished = ({ status }) => status === "queued" || status === "running";

export function setTitle(title) {
  document.title = `${title} · qreuse`;
}

/** A view's heading, which takes the focus after navigation. */
export function heading(title) {
  setTitle(title);
  return html("h1", { tabindex: -1 }, title);
}

export function card(title, controls, ...content) {
  return html(
    "section",
    { class: "card stack", "aria-label": title },
    html("div", { class: "bar" }, html("h2", {}, title), html("div", { class: "row" }, controls)),
    content,
  );
}

export const badge = (word) => html("span", { class: `badge ${word}` }, word);

export const field = (label, control) => html("label", { class: "field" }, label, control);

/** A menu of `[value, text]` choices. It starts at `value`, or else at the first. */
export function select(choices, value, attributes) {
  const option = ([each, text]) =>
    html("option", { value: each, selected: String(each) === value }, text);
  return html("select", attributes, choices.map(option));
}

export function progress({ runs_done: done, runs_total: total }) {
  return html(
    "div",
    { class: "progress" },
    html("progress", { value: done, max: total, "aria-label": "Finished runs" }),
    html("span", { class: "muted" }, `${number(done)} of ${count(total, "run")}`),
  );
}

export function tagLinks(tags) {
  return tags.map((tag) => html("a", { class: "tag", href: listLink({ tag }) }, tag));
}

export const noteItems = (notes) => notes.map((note) => html("p", { class: "notice" }, note));

export function armName(arm) {
  const values = sweptValues(arm);
  return html("span", { class: "arm" }, arm.label, values ? html("small", {}, values) : null);
}

/** A place for an error, invisible while there is none. */
export function errorNotice() {
  const element = html("p", { class: "notice bad", role: "alert" });
  return {
    element,
    clear: () => patch(element),
    show(error) {
      if (error.name !== "AbortError") patch(element, sentence(error.message));
    },
  };
}

/** A button that runs one `action` at a time, and shows its failure in `notice`. */
export function actionButton(text, action, notice, attributes) {
  const button = html("button", { type: "button", onclick: run, ...attributes }, text);

  async function run(event) {
    // The second half of a double click could land on whichever button has taken this place.
    if (button.ariaDisabled || event.detail > 1) return;
    // Not `disabled`, which would drop the focus.
    button.ariaDisabled = "true";
    notice.clear();
    try {
      await action();
    } catch (error) {
      notice.show(error);
    } finally {
      button.ariaDisabled = null;
    }
  }

  return button;
}
