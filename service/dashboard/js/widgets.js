// Small pieces that several views share.

import { html, patch } from "./dom.js";
import { count, number, sentence } from "./format.js";
import { currentRoute, listLink, remember } from "./routes.js";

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

/**
 * A menu of `[value, text]` choices, and of `{ title, choices }` groups of them.
 * It starts at `value`, or else at the first.
 */
export function select(choices, value, attributes) {
  function entry(choice) {
    if (choice.choices) return html("optgroup", { label: choice.title }, choice.choices.map(entry));
    const [each, text] = choice.map(String);
    return html("option", { value: each, selected: each === value }, text);
  }
  return html("select", attributes, choices.map(entry));
}

/** A menu whose choice is kept in the address as `name`, so that a link reproduces it. */
export function choice(name, choices, onChange) {
  const menu = select(choices, currentRoute().query[name], {
    onchange() {
      remember({ [name]: menu.value });
      onChange();
    },
  });
  return menu;
}

export function progress({ runs_done: done, runs_total: total }) {
  return html(
    "div",
    { class: "progress" },
    html("progress", { value: done, max: total, "aria-label": "Finished runs" }),
    html("span", { class: "muted" }, `${number(done)} of ${count(total, "run")}`),
  );
}

/** Each leads to the list, with these other filters. */
export function tagLinks(tags, filters) {
  return tags.map((tag) => html("a", { class: "tag", href: listLink({ ...filters, tag }) }, tag));
}

export const noteItems = (notes) =>
  notes.map((note) => html("p", { class: "notice" }, prose(note)));

/** Text in which the service has marked `code` with backticks. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html("code", {}, part) : part));

export const caption = (...text) => html("p", { class: "caption" }, text);

/** A place for an error, invisible while there is none. */
export function errorNotice() {
  const element = html("p", { class: "notice bad", role: "alert" });
  return {
    element,
    clear: () => patch(element),
    show(error) {
      if (error.name !== "AbortError") patch(element, prose(sentence(error.message)));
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
