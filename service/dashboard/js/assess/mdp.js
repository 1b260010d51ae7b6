// The task of an assessment: a kind with its fields, or a file. It is drawn as it changes.

import { html } from "../dom.js";
import { toJson } from "../editor/reading.js";
import { figure } from "../figure.js";
import { withQuery } from "../routes.js";
import { ask } from "../service/request.js";
import { firstValue, needsHorizon } from "../vocabulary.js";
import { caption, card, field, prose, select } from "../widgets.js";
import { fieldsForm, fitsAForm, ownField, remembered } from "./form.js";
import { onceForEach, upload } from "./upload.js";

const TYPING_PAUSE_MS = 500;
const FILE = "file";
const WRITTEN = /\.(json|ya?ml)$/i;
const FORMATS =
  "A CSV with the columns `state, action, next_state, probability` and `reward` or `cost`; " +
  "a log, which has no probabilities; or an MDP in YAML or JSON.";
const FILE_FIELDS = [
  ownField("horizon", "Steps an episode.", { type: "integer" }, { first: "" }),
  ownField(
    "start",
    "A state's id or name, or `uniform`.",
    { anyOf: [{ type: "integer" }, { type: "array" }] },
    { first: "" },
  ),
  ownField("first_id", "1 if ids count from 1, as in R.", { type: "integer", enum: [0, 1] }),
  ownField("discount", "Below 1 and with no horizon, the task never ends.", { type: "number" }),
  ownField("continuing", "Whether the task never resets.", { type: "boolean" }),
];

const readWritten = onceForEach(async (file, _, signal) => {
  const written = JSON.parse(await toJson(await file.text(), signal));
  // A whole spec stands for its MDP.
  return written?.kind ? written : (written?.mdp ?? written);
});
const readCsv = onceForEach((file, firstId, signal) =>
  ask(withQuery("v1/mdps/import", { first_id: firstId }), file, { signal }),
);

/**
 * `value(signal)` gives the MDP, or null while there is none. `isExplained()` says whether its
 * faults are shown elsewhere.
 */
export function mdpStep({ words, signal, onChange, isExplained }) {
  const kinds = words.mdps.filter(isForForms);
  const choices = [...kinds.map(({ kind }) => [kind, kind]), [FILE, "your own file"]];
  const menu = remembered("kind", select(choices), "gymnasium");
  const fields = html("div", { class: "stack" });
  const source = upload("Choose an MDP…", () => {
    form.update();
    changed();
  });
  let form;

  function showForm() {
    form = menu.value === FILE ? fileForm(source) : kindForm(kinds[menu.selectedIndex], words);
    fields.replaceChildren(
      html("div", { class: "stack", oninput: () => changed(TYPING_PAUSE_MS) }, form.elements),
    );
  }

  async function drawing(stop) {
    const mdp = await form.value(stop);
    const description = "The MDP, with its optimal values and actions";
    return mdp && { path: "v1/mdps/plot", body: JSON.stringify(mdp), description };
  }

  function changed(delay) {
    picture.redraw(delay);
    onChange();
  }

  const picture = figure({ signal, source: drawing, widest: 6, isExplained });
  menu.addEventListener("change", () => {
    showForm();
    changed();
  });
  showForm();
  picture.redraw();

  const inputs = html("div", { class: "stack" }, field("MDP", menu), fields);
  const element = card(
    "1. The task",
    null,
    html("div", { class: "halves" }, inputs, picture.element),
  );
  return {
    element,
    value: (stop) => form.value(stop),
    name: (mdp) => (menu.value === FILE ? source.file().name : (mdp.id ?? mdp.kind)),
    firstId: () => form.firstId?.() ?? 0,
    redraw: picture.redraw,
  };
}

/** Not those that are made of tables or of other MDPs, which come as files. */
function isForForms({ kind, fields }) {
  const fits = (each) => fitsAForm(each) || (!each.required && each.name !== "mdp");
  return kind !== "packed" && fields.every(fits);
}

function kindForm({ kind, description, fields }, { fieldsOf }) {
  const first = (each) => (needsHorizon(kind, each) ? firstValue(each) : "");
  const inFront = (each) => (each.name === "horizon" ? { ...each, first: first(each) } : each);
  const form = fieldsForm(kind, fields.map(inFront), fieldsOf);
  return {
    elements: [caption(prose(description)), form.elements],
    value: () => ({ kind, ...form.value() }),
  };
}

function fileForm(source) {
  const form = fieldsForm(FILE, FILE_FIELDS);
  const ofFile = html("div", { class: "stack" }, form.elements);
  const isWritten = () => WRITTEN.test(source.file().name);
  const update = () => (ofFile.hidden = !source.file());
  const firstId = () => form.value().first_id ?? null;

  async function value(signal) {
    if (!source.file()) return null;
    const { first_id: _, ...fields } = form.value();
    const written = isWritten() && (await readWritten(source.file(), null, signal));
    if (written?.kind) return { ...written, ...fields };
    if (Number.isInteger(fields.start)) fields.start -= firstId() ?? 0;
    return { ...(await readCsv(source.file(), firstId(), signal)), ...fields };
  }

  update();
  return { elements: [caption(prose(FORMATS)), source.element, ofFile], value, update, firstId };
}
