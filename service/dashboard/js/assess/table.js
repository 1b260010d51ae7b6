// The table of an assessment: the reader's file, or a stand-in for those who have none at hand.

import { html, patch } from "../dom.js";
import { figure } from "../figure.js";
import { count } from "../format.js";
import { poller } from "../service/poll.js";
import { ask } from "../service/request.js";
import { caption, card, field, prose, select } from "../widgets.js";
import { fieldsForm, ownField, remembered } from "./form.js";
import { upload } from "./upload.js";

const TYPING_PAUSE_MS = 500;
const FORMATS =
  "CSV, `.npy` or JSON, with a row for each state; or a table for each step. For a pickle, you " +
  "get a command to run yourself.";
const STAND_INS = {
  optimal: { kind: "optimal" },
  perturbed: { kind: "optimal", mdp: { kind: "perturbed", transitions: 0.2, rewards: 0.2 } },
};
const CHOICES = [
  ["file", "your own file"],
  ["perturbed", "to try it: Q* of a perturbed copy of the task"],
  ["optimal", "to try it: Q* of the task itself"],
];

const list = (name, description) =>
  ownField(name, description, { type: "array" }, { isList: true });
const READING = [
  list("action_names", "The actions of its columns, such as `up, down, left, right`."),
  list("state_names", "The states of its rows, where the task names them."),
  ownField("state_order", "Of rows without names.", {
    type: "string",
    enum: ["index", "transposed", "sorted", "natural"],
  }),
  ownField("costs", "Whether less is better. By default, as in the task.", { type: "boolean" }),
  list("state_map", "For each state of the task, the table's row from 0, or `null`."),
  list("action_map", "For each action of the task, the table's column from 0, or `null`."),
];

/** `value(signal)` gives the `source` and the maps. */
export function tableStep({ signal, onChange, task }) {
  const menu = remembered("table", select(CHOICES), "file");
  const shape = html("p", { class: "caption", role: "status" });
  const assumed = html("div", { class: "notice row", role: "status" });
  const reading = fieldsForm("table", READING, undefined, "How to read it");
  const picture = figure({ signal, source: drawing, widest: 5, reword: () => null });
  const source = upload({
    text: "Choose a table…",
    whose: "the table's",
    form: reading,
    signal,
    read: readTable,
    onChange: show,
  });
  source.fields.addEventListener("input", onChange);
  const own = html(
    "div",
    { class: "stack" },
    caption(prose(FORMATS)),
    source.elements,
    shape,
    assumed,
    source.fields,
    picture.element,
  );
  const isOwn = () => menu.value === "file";
  let read = {};

  function show(latest) {
    read = latest;
    patch(shape, read.content && describe(read.content.q));
    patch(assumed);
    onChange();
  }

  async function given(stop) {
    const { state_map: states, action_map: actions, ...fields } = await reading.value(stop);
    return { source: fields, state_map: states, action_map: actions };
  }

  async function value(stop) {
    if (!isOwn()) return { source: STAND_INS[menu.value] };
    const [table, { source: fields, ...maps }] = [await source.content(), await given(stop)];
    // Labels that are ids count as those of the task do.
    const counting = task.firstId() ? { first_id: task.firstId() } : {};
    return { source: { ...table, ...counting, ...fields }, ...maps };
  }

  /** The body of an evaluation, or null while there is no file to follow. */
  async function followed(stop) {
    if (!isOwn() || !read.content) return null;
    return JSON.stringify({ mdp: await task.value(stop), ...(await value(stop)) });
  }

  async function drawing(stop) {
    const body = await followed(stop);
    const description = "The table's greedy actions on the task";
    return body && { path: "v1/editor/policy", body, description };
  }

  // A refusal is explained where the whole question is checked.
  const askForOrder = poller({
    signal,
    async load(stop) {
      const body = await followed(stop);
      return body && (await ask("v1/evaluations", body, { signal: stop })).assumed_order;
    },
    show: showOrder,
    outdated: () => showOrder(null),
  });

  function showOrder(order) {
    const change = { type: "button", onclick: () => reading.focus("action_names") };
    const said = order && [
      html("span", {}, prose(order)),
      html("button", change, "Change the order"),
    ];
    patch(assumed, said || null);
  }

  const showChoice = () => (own.hidden = !isOwn());
  menu.addEventListener("change", () => {
    showChoice();
    onChange();
  });
  showChoice();

  return {
    element: card("2. The table", null, field("Table", menu), own),
    value,
    forCommand: async (stop) =>
      isOwn() && source.file() ? { file: source.file().name, ...(await given(stop)) } : {},
    name: () => (isOwn() ? source.file().name : "Q*"),
    has: (name) => isOwn() && reading.has(name),
    describe: () => "The table",
    isGiven: () => !isOwn() || Boolean(read.content),
    isPickle: () => isOwn() && /: .*pickle/.test(read.refusal?.message),
    fill: reading.fill,
    redraw() {
      picture.redraw(TYPING_PAUSE_MS);
      askForOrder(TYPING_PAUSE_MS);
    },
  };
}

async function readTable(file, _, signal) {
  const table = await ask("v1/tables/import", file, { signal });
  if (!table.q) throw new Error("this file holds a policy; choose a table of values");
  return table;
}

const sizesOf = (part) => (Array.isArray(part) ? [part.length, ...sizesOf(part[0])] : []);

function describe(q) {
  const sizes = sizesOf(q);
  if (sizes.length !== 2) return `Read ${sizes.join(" × ")} values.`;
  return `Read ${count(sizes[0], "state")} by ${count(sizes[1], "action")}.`;
}
