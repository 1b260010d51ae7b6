// A text area that shows faults at their lines.
//
// A text area cannot style a line, so it lies over an invisible copy of its text that wraps in
// the same way. The copy carries the line numbers and the marks.

import { html, patch } from "../dom.js";
import { sentence } from "../format.js";

export function specEditor(onEdit) {
  let text = "";
  /** Each is `{ offset, detail }`, with a `pointer` if the service found it. */
  let faults = [];

  const copy = html("div", { class: "lines", "aria-hidden": "true" });
  const list = html("ul", { id: "faults", class: "faults", "aria-live": "polite" });
  const area = html("textarea", {
    "aria-label": "Spec",
    "aria-describedby": "faults",
    spellcheck: "false",
    autocapitalize: "off",
    readonly: true,
    oninput() {
      faults = survivors(faults, text, area.value);
      text = area.value;
      render();
      onEdit(text);
    },
    onkeyup: explainAtCaret,
    onclick: explainAtCaret,
  });

  const lineOf = (offset) => text.slice(0, offset).split("\n").length;

  function render() {
    const marked = new Set(faults.map(({ offset }) => lineOf(offset)));
    const line = (content, at) => html("div", { class: marked.has(at + 1) && "marked" }, content);
    patch(copy, text.split("\n").map(line));
    patch(list, faults.map(listItem));
    area.ariaInvalid = String(faults.length > 0);
    explainAtCaret();
  }

  function listItem({ offset, pointer, detail }, at) {
    return html(
      "li",
      { class: "notice bad" },
      html("button", { type: "button", onclick: () => goTo(faults[at]) }, `Line ${lineOf(offset)}`),
      html("span", {}, pointer ? [html("code", {}, pointer), " "] : null, sentence(detail)),
    );
  }

  /** Only the caret's line has its message beneath it, since that covers the next line. */
  function explainAtCaret() {
    copy.querySelector(".callout")?.remove();
    const line = lineOf(area.selectionStart);
    const here = faults.filter(({ offset }) => lineOf(offset) === line);
    if (!here.length) return;
    const message = ({ pointer, detail }) => html("p", {}, fieldName(pointer), detail);
    copy.children[line - 1].append(html("div", { class: "callout" }, here.map(message)));
  }

  function goTo({ offset }) {
    area.setSelectionRange(offset, offset);
    area.focus({ preventScroll: true });
    explainAtCaret();
    copy.querySelector(".callout").scrollIntoView({ block: "center" });
  }

  return {
    element: html("div", { class: "editor" }, html("div", { class: "sheet" }, copy, area)),
    faultList: list,
    text: () => text,
    setText(latest) {
      area.value = text = latest;
      area.readOnly = false;
      faults = [];
      render();
    },
    /** Mark these faults, and move the caret to the first. */
    showFaults(found) {
      faults = found.toSorted((a, b) => a.offset - b.offset);
      render();
      if (faults.length) goTo(faults[0]);
    },
  };
}

function fieldName(pointer) {
  const name = pointer?.split("/").findLast((part) => /\D/.test(part));
  return name && `${name}: `;
}

/** The faults on lines that an edit has left alone, at their new offsets. */
function survivors(faults, before, after) {
  if (!faults.length) return faults;
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head += 1;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;

  const end = before.length - tail;
  return faults.flatMap((fault) => {
    const { offset } = fault;
    if (before.slice(offset, head).includes("\n")) return [fault];
    if (!before.slice(end, offset).includes("\n")) return [];
    return [{ ...fault, offset: offset + after.length - before.length }];
  });
}
