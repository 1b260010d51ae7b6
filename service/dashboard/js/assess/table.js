// The table of an assessment: the reader's file, or a stand-in for those who have none at hand.

import { html, patch } from "../dom.js";
import { figure } from "../figure.js";
import { count } from "../format.js";
import { poller } from "../service/poll.js";
import { ask } from "../service/request.js";
import { caption, card, errorNotice, field, prose, select } from "../widgets.js";
import { fieldsForm, ownField, remembered } from "./form.js";
import { onceForEach, upload } from "./upload.js";

const FORMATS = "CSV, `.npy` or JSON, with a row for each state; or a table for each step.";
const STAND_INS = {
  optimal: { kind: "optimal" },
  perturbed: { kind: "optimal", mdp: { kind: "perturbed", transitions: 0.2, rewards: 0.2 } },
};
const CHOICES = [
  ["file", "your own file"],
  ["perturbed", "to try it: Q* of a perturbed copy of the task"],
  ["optimal", "to try it: Q* of the task itself"],
];

const list = (name, description) => ownField(name, description, { type: "array" }, { isList: true });
const READING = [
  list("action_names", "The actions of its columns, such as `up, down, left, right`."),
  ownField("costs", "Whether less is better. By default, as in the task.", { type: "boolean" }),
  ownField("state_order", "Of rows without names.", {
    type: "string",
    enum: ["index", "transposed", "sorted", "natural"],
  }),
  list("state_map", "For each state of the task, the table's row from 0, or `null`."),
  list("action_map", "For each action of the task, the table's column from 0, or `null`."),
];

const readTable = onceForEach((file, _, signal) => ask("v1/tables/import", file, { signal }));

/** `value()` gives the `source` and the maps, or null while there is no table. */
export function tableStep({ signal, onChange, task }) {
  const menu = remembered("table", select(CHOICES), "file");
  const notice = errorNotice();
  const shape = html("p", { class: "notice", role: "status" });
  const reading = fieldsForm("table", READING, undefined, "How to read it");
  const picture = figure({ signal, source: drawing, widest: 5, isExplained: () => true });
  const source = upload("Choose a table…", () => look());
  const own = html(
    "div",
    { class: "stack" },
    caption(prose(FORMATS)),
    source.element,
    notice.element,
    shape,
    html("div", { class: "stack", oninput: onChange }, reading.elements),
    picture.element,
  );
  let table = null;

  function show(read) {
    table = read;
    patch(shape, table && describe(table.q));
    onChange();
  }

  async function load(stop) {
    const read = source.file() && (await readTable(source.file(), null, stop));
    if (read && !read.q) throw new Error("this file holds a policy; choose a table of values");
    return read;
  }

  function value() {
    if (menu.value in STAND_INS) return { source: STAND_INS[menu.value] };
    const { state_map: states, action_map: actions, ...fields } = reading.value();
    const read = table && { ...fromZero(table, task.firstId()), ...fields };
    return read && { source: read, state_map: states, action_map: actions };
  }

  async function drawing(stop) {
    const mdp = table && menu.value === "file" && (await task.value(stop));
    const description = "The table's greedy actions on the task";
    const body = mdp && JSON.stringify({ mdp, ...value() });
    return body ? { path: "v1/editor/policy", body, description } : null;
  }

  const poll = poller({ signal, load, show, notice });

  function look() {
    show(null);
    poll();
  }

  const showChoice = () => (own.hidden = menu.value !== "file");
  menu.addEventListener("change", () => {
    showChoice();
    onChange();
  });
  showChoice();
  poll();

  return {
    element: card("2. The table", null, field("Table", menu), own),
    value,
    name: () => (menu.value === "file" ? source.file().name : "Q*"),
    isRefused: () => menu.value === "file" && Boolean(notice.element.textContent),
    fill: reading.fill,
    redraw: picture.redraw,
  };
}

/** Labels that are ids count as those of the task do. */
function fromZero(table, firstId) {
  const shifted = (names) =>
    firstId && names?.every((name) => /^[1-9]\d*$/.test(name))
      ? names.map((name) => String(name - firstId))
      : names;
  const [states, actions] = [table.state_names, table.action_names].map(shifted);
  return { ...table, state_names: states, action_names: actions };
}

function describe(q) {
  if (Array.isArray(q[0][0])) return `Read ${q.length} × ${q[0].length} × ${q[0][0].length} values.`;
  return `Read ${count(q.length, "state")} by ${count(q[0].length, "action")}.`;
}
