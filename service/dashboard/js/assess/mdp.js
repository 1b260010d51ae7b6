// The task of an assessment: a kind with its fields, a file, or code. It is drawn as it changes.

import { html } from "../dom.js";
import { toJson } from "../editor/reading.js";
import { figure } from "../figure.js";
import { withQuery } from "../routes.js";
import { ask } from "../service/request.js";
import { Unready } from "../submission.js";
import { firstValue, needsHorizon } from "../vocabulary.js";
import { caption, card, field, prose, select } from "../widgets.js";
import { fieldsForm, fitsAForm, ownField, remembered } from "./form.js";
import { upload } from "./upload.js";

const TYPING_PAUSE_MS = 500;
const [FILE, CODE] = ["file", "code"];
const OTHER_CHOICES = [
  [FILE, "your own file"],
  [CODE, "your own code, or another Gymnasium id"],
];
const WRITTEN = /\.(json|ya?ml)$/i;
const FORMATS =
  "A CSV with the columns `state, action, next_state, probability` and `reward` or `cost`; " +
  "a log, which has no probabilities; or an MDP in YAML or JSON.";
const OF_CODE =
  "A class or function in a Python file that makes a simulator, or an id such as " +
  "`MountainCar-v0`. The service runs none of your code, so you get a command to run yourself.";

const HORIZON = ownField("horizon", "Steps an episode.", { type: "integer" }, { first: "" });
const FILE_FIELDS = [
  HORIZON,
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
const CODE_FIELDS = [
  ownField("simulator", "`FILE.py:NAME`, or an id.", { type: "string" }, { first: "" }),
  ownField(
    "state",
    "If you bin observations, the function that does it, such as `train.py:discretise`.",
    { type: "string" },
    { first: "" },
  ),
  HORIZON,
];

/**
 * `value(signal)` gives the MDP, and `forCommand(signal)` what the command line is told of it.
 * `isExplained()` says whether its faults are shown elsewhere.
 */
export function mdpStep({ words, signal, onChange, isExplained }) {
  const kinds = words.mdps.filter(isForForms);
  const choices = [...kinds.map(({ kind }) => [kind, kind]), ...OTHER_CHOICES];
  const menu = remembered("kind", select(choices), "gymnasium");
  const fields = html("div", { class: "stack", oninput: () => changed(TYPING_PAUSE_MS) });
  const own = { [FILE]: fileTask(signal, fileChanged), [CODE]: codeTask() };
  let task;

  function choose() {
    task = own[menu.value] ?? kindTask(kinds[menu.selectedIndex], words);
    fields.replaceChildren(html("div", { class: "stack" }, task.elements));
  }

  function fileChanged({ chosen }) {
    if (chosen?.name.endsWith(".py")) {
      menu.value = CODE;
      choose();
      task.form.fill({ simulator: `${chosen.name}:NAME` });
      menu.focus();
    }
    changed();
  }

  async function drawing(stop) {
    const description = "The MDP, with its optimal values and actions";
    return { path: "v1/mdps/plot", body: JSON.stringify(await task.value(stop)), description };
  }

  function changed(delay) {
    picture.redraw(delay);
    onChange();
  }

  const reword = (error) => (error instanceof Unready || isExplained() ? null : error);
  const picture = figure({ signal, source: drawing, widest: 6, reword });
  menu.addEventListener("change", () => {
    choose();
    changed();
  });
  choose();
  picture.redraw();

  const inputs = html("div", { class: "stack" }, field("MDP", menu), fields);
  return {
    element: card("1. The task", null, html("div", { class: "halves" }, inputs, picture.element)),
    value: (stop) => task.value(stop),
    forCommand: (stop) => task.forCommand(stop),
    name: (mdp) => task.name?.() ?? mdp.id ?? mdp.kind,
    has: (name) => task.form.has(name),
    /** Where a fault lies that no control has. */
    describe: (path) => task.describe?.(path) ?? "The task",
    firstId: () => Number(task.form.text("first_id")),
    isCode: () => menu.value === CODE,
    redraw: picture.redraw,
  };
}

/** Not those that are made of tables or of other MDPs, which come as files. */
function isForForms({ kind, fields }) {
  const fits = (each) => fitsAForm(each) || (!each.required && each.name !== "mdp");
  return kind !== "packed" && fields.every(fits);
}

function kindTask({ kind, description, fields }, { fieldsOf }) {
  const first = (each) => (needsHorizon(kind, each) ? firstValue(each) : "");
  const inFront = (each) => (each.name === "horizon" ? { ...each, first: first(each) } : each);
  const form = fieldsForm(kind, fields.map(inFront), fieldsOf);
  const value = async (signal) => ({ kind, ...(await form.value(signal)) });

  async function forCommand(signal) {
    const { id, ...others } = await form.value(signal);
    return id ? { mdp: id, fields: others } : { written: { kind, ...others } };
  }

  return { elements: [caption(prose(description)), form.elements], form, value, forCommand };
}

function fileTask(signal, onChange) {
  const form = fieldsForm(FILE, FILE_FIELDS);
  const name = () => source.file().name;
  const source = upload({
    text: "Choose an MDP…",
    whose: "the task's",
    form,
    signal,
    read: readMdp,
    option: () => form.text("first_id") || null,
    onChange,
  });

  async function value(stop) {
    const mdp = await source.content();
    const { first_id: firstId = 0, ...fields } = await form.value(stop);
    if (mdp.state_names?.includes(String(fields.start))) fields.start = String(fields.start);
    else if (Number.isInteger(fields.start)) fields.start -= firstId;
    return { ...mdp, ...fields };
  }

  return {
    elements: [caption(prose(FORMATS)), source.elements, source.fields],
    form,
    value,
    name,
    forCommand: async (stop) => ({ mdp: source.file()?.name, fields: await form.value(stop) }),
    describe: (path) => (WRITTEN.test(name()) && path ? `\`${path}\` in ${name()}` : null),
  };
}

async function readMdp(file, firstId, signal) {
  if (file.name.endsWith(".py")) throw new Error("this is code, which runs only on your machine");
  const written = WRITTEN.test(file.name) && JSON.parse(await toJson(await file.text(), signal));
  // A whole spec stands for its MDP.
  const mdp = written?.kind ? written : written?.mdp;
  return mdp?.kind
    ? mdp
    : ask(withQuery("v1/mdps/import", { first_id: firstId }), file, { signal });
}

function codeTask() {
  const form = fieldsForm(CODE, CODE_FIELDS);

  async function forCommand(signal) {
    const { simulator = "FILE.py:NAME", ...fields } = await form.value(signal);
    return { mdp: simulator, fields };
  }

  const value = () => Promise.reject(new Unready("run the command on your own machine"));
  return { elements: [caption(prose(OF_CODE)), form.elements], form, value, forCommand };
}
