// The text of a spec, with its faults marked at their lines.

import { html, patch } from "../dom.js";
import { sentence } from "../format.js";
import { fieldPath } from "../service/failures.js";
import { prose } from "../widgets.js";
import { completer } from "./completion.js";

const NO_PLACE = "first put the caret where this belongs, or select what it is to replace";
const OPTIONS = {
  // The service reads the text, so Ace need not. This must come before the mode.
  useWorker: false,
  // JSON is YAML too.
  mode: "ace/mode/yaml",
  theme: { cssClass: "ace-qreuse" },
  tabSize: 2,
  wrap: true,
  wrapMethod: "text",
  minLines: 18,
  maxLines: 34,
  showPrintMargin: false,
  showFoldWidgets: false,
  enableKeyboardAccessibility: true,
  enableBasicAutocompletion: true,
  enableLiveAutocompletion: true,
  textInputAriaLabel: "Spec",
};

export function specEditor({ ace, words, text, signal, onEdit, onSubmit }) {
  const element = html("div", { class: "editor" });
  const list = html("ul", { class: "faults", "aria-label": "Faults", "aria-live": "polite" });
  const editor = ace.edit(element, { ...OPTIONS, value: text });
  const { session } = editor;
  /** Each is `{ pointer, detail, place }`, where `place` is `[line, column]` or null. */
  let faults = [];
  let marks = [];

  editor.completers = [completer(words)];
  editor.commands.addCommand({
    name: "submit",
    bindKey: { win: "Ctrl-Enter", mac: "Command-Enter" },
    exec: onSubmit,
  });
  editor.on("change", onEdit);
  signal.addEventListener("abort", () => editor.destroy());

  function mark() {
    const placed = faults.filter(({ place }) => place);
    const annotation = ({ place, detail }) => ({ row: place[0] - 1, type: "error", text: detail });
    const annotations = placed.map(annotation);
    for (const each of marks) session.removeMarker(each);
    marks = annotations.map(({ row }) => session.highlightLines(row, row, "fault-line").id);
    session.setAnnotations(annotations);
  }

  function item({ pointer, detail, place }, at) {
    const jump = { type: "button", onclick: () => goTo(faults[at]) };
    return html(
      "li",
      { class: "notice bad" },
      place && html("button", jump, `Line ${place[0]}`),
      html(
        "span",
        {},
        pointer ? html("code", { class: "pointer" }, fieldPath(pointer)) : null,
        prose(sentence(detail)),
      ),
    );
  }

  function goTo({ place }) {
    if (place) editor.gotoLine(place[0], place[1] - 1);
    editor.focus();
  }

  return {
    element,
    faultList: list,
    text: () => editor.getValue(),
    /** Undo brings the old text back. */
    setText: (latest) => editor.setValue(latest, -1),
    insert(snippet) {
      // That is where the caret of a fresh editor stands, and no kind belongs there.
      const { row, column } = editor.getCursorPosition();
      if (!row && !column && editor.selection.isEmpty() && editor.getValue().trim()) {
        throw new Error(NO_PLACE);
      }
      editor.insert(snippet);
      editor.focus();
    },
    /** With `reveal`, the caret moves to the first. */
    showFaults(found, reveal) {
      faults = found.toSorted((a, b) => (a.place?.[0] ?? 0) - (b.place?.[0] ?? 0));
      mark();
      patch(list, faults.map(item));
      if (reveal) goTo(faults[0]);
    },
  };
}
