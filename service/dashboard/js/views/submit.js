// Writing a spec, from an example or from another experiment's, and submitting it.

import { confirmLoss } from "../dialog.js";
import { html, patch } from "../dom.js";
import { loadAce } from "../editor/ace.js";
import { draftOf } from "../editor/drafts.js";
import { specEditor } from "../editor/editor.js";
import { kindsCard } from "../editor/kinds.js";
import { prettyJson, prettyYaml } from "../editor/pretty.js";
import { locate, toJson } from "../editor/reading.js";
import { submitLink } from "../routes.js";
import { poller } from "../service/poll.js";
import { EXPERIMENTS, request } from "../service/request.js";
import { viewer } from "../service/viewer.js";
import { submission } from "../submission.js";
import { vocabulary } from "../vocabulary.js";
import { actionButton, caption, errorNotice, heading } from "../widgets.js";

const KEYS =
  "YAML or JSON, checked as you type. Ctrl+Space suggests, Ctrl+Enter submits, and Escape " +
  "leaves the editor.";
const START_OVER = {
  question: "Start over?",
  loss: "What you have typed here is discarded.",
  verb: "Discard it",
};

/** Whoever has just chosen an example is offered that, in place of a draft that began as it. */
let chosenExample = null;

export function submitView({ query, signal }) {
  const notice = errorNotice();
  const top = html("div", { class: "bar" }, heading(query.copy ? "Edit a copy" : "New experiment"));
  const content = html("div", { class: "stack" });

  async function load(stop) {
    const [ace, words, examples] = await Promise.all([
      loadAce(),
      vocabulary(stop),
      request("v1/editor/examples", { signal: stop }),
      viewer(stop),
    ]);
    // A new experiment starts from the first example, but its draft is none of that example's.
    const example = examples.find(({ key }) => key === query.example) ?? {
      ...examples[0],
      key: "",
    };
    const start = query.copy ? await copyOf(query.copy, stop) : example;
    return { ace, words, examples, start };
  }

  function show({ examples, ...loaded }) {
    const { element, startOver } = workbench({ ...loaded, signal });
    top.append(exampleMenu(examples, loaded.start, startOver));
    content.append(element);
    if (chosenExample === loaded.start.key) startOver();
    chosenExample = null;
  }

  poller({ signal, load, show, notice })();
  return [top, notice.element, content];
}

/** A draft outlasts the experiment that it began as a copy of. */
async function copyOf(id, signal) {
  const key = `copy ${id}`;
  try {
    const address = `${EXPERIMENTS}/${encodeURIComponent(id)}/spec?as_written=true`;
    const { name, tags, ...spec } = await request(address, { signal });
    return { key, text: prettyJson({ ...(name && { name }), ...(tags[0] && { tags }), ...spec }) };
  } catch (error) {
    if (error.code !== "experiment_not_found" || draftOf(key).text === null) throw error;
    return { key, text: "" };
  }
}

function workbench({ ace, words, start, signal }) {
  const draft = draftOf(start.key);
  const state = html("span", { class: "muted", role: "status" });
  let read = null;

  const editor = specEditor({
    ace,
    words,
    text: draft.text ?? start.text,
    signal,
    onEdit() {
      if (isEdited()) draft.keep(editor.text());
      else draft.drop();
      changed();
    },
    onSubmit: () => sending.button.click(),
  });
  const sending = submission({
    signal,
    address: EXPERIMENTS,
    verb: "Submit",
    body: (stop) => toJson((read = editor.text()), stop),
    locate: (faults, stop) => locate(read, faults, stop),
    showFaults: editor.showFaults,
    onSubmitted() {
      if (read === editor.text()) draft.drop();
      if (!signal.aborted) draft.keepForBack(editor.text());
    },
  });

  const isEdited = () => editor.text() !== start.text;

  function changed(delay) {
    patch(state, isEdited() && "Draft, kept in this browser");
    sending.changed(delay);
  }

  async function startOver() {
    if (isEdited() && (await confirmLoss({ ...START_OVER, signal }))) editor.setText(start.text);
  }

  function insert(kind) {
    editor.insert(/^\s*\{/.test(editor.text()) ? prettyJson(kind) : prettyYaml(kind));
  }

  changed(0);
  const reset = actionButton("Start over", startOver, errorNotice());
  const buttons = html("div", { class: "row" }, sending.button, reset, state);
  const element = html(
    "div",
    { class: "workbench" },
    html("div", { class: "stack" }, editor.element, caption(KEYS)),
    html("div", { class: "stack side" }, buttons, editor.faultList, sending.element),
    kindsCard(words, insert),
  );
  return { element, startOver };
}

/** Links, and no `select`, in which each arrow key would leave the page. */
function exampleMenu(examples, start, startOver) {
  function choose(key) {
    menu.hidePopover();
    if (key === start.key) startOver();
    else chosenExample = key;
  }

  const link = ({ key, name }) => {
    const attributes = {
      href: submitLink({ example: key }),
      "aria-current": key === start.key && "true",
      onclick: () => choose(key),
    };
    return html("a", attributes, name);
  };
  const menu = html(
    "nav",
    { id: "examples", popover: "auto", class: "card menu", "aria-label": "Examples" },
    examples.map(link),
  );
  return html("div", {}, html("button", { popovertarget: "examples" }, "Examples…"), menu);
}
