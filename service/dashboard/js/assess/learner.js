// The reader's own learner: its kind, and those fields that this kind has.

import { html, patch } from "../dom.js";
import { ask } from "../service/request.js";
import { caption, prose } from "../widgets.js";
import { fieldsForm, ownField } from "./form.js";

const TEXTBOOK = "q_learning";
// The assessment sets these for each way.
const NOT_OFFERED = ["kind", "label", "role", "tune", "reuse", "tie_break"];
const RATES = {
  alpha: "The step size: a number, a schedule, or `{power: 0.7}`.",
  epsilon: "How often it explores: a number, or `{start: 1, end: 0.05, decay: 0.99}`.",
};
const EXPLANATION = "Give the values of your own loop. Rates that you leave empty are tuned.";

/** `value(mdpAndTable, signal)` gives the `learner`, or nothing if the reader has said nothing. */
export function learnerStep({ algorithms }) {
  const takesTables = algorithms.filter(({ fields }) =>
    fields.some(({ name }) => name === "reuse"),
  );
  const kinds = { type: "string", enum: takesTables.map(({ kind }) => kind) };
  const about = "By default `q_learning`, or `ucb_h` for a table with steps.";
  const choice = fieldsForm("learner", [ownField("kind", about, kinds, { first: "" })]);
  const remark = html("p", { class: "notice", role: "status" });
  const fields = html("div");
  const chooser = html("div", { oninput: show }, choice.elements);
  const content = html("div", { class: "stack" }, caption(EXPLANATION), chooser, remark, fields);
  const element = html("details", {}, html("summary", {}, "Your learner"), content);
  let usual = { question: null, kind: TEXTBOOK };
  let kind, form;

  function show() {
    const latest = choice.text("kind") || usual.kind;
    const why = `The table has steps, so the learner is \`${latest}\`, which has no α or ε.`;
    patch(remark, !choice.text("kind") && latest !== TEXTBOOK && prose(why));
    if (latest === kind) return;
    kind = latest;
    form = fieldsForm(kind, offered(takesTables.find((each) => each.kind === kind)));
    fields.replaceChildren(html("div", {}, form.elements));
  }

  async function given(signal) {
    const values = await form.value(signal);
    return choice.text("kind") || Object.keys(values).length ? { kind, ...values } : undefined;
  }

  /** Only the service can tell a table with steps from one on a grid. */
  async function value(mdpAndTable, signal) {
    const question = JSON.stringify({ ...mdpAndTable, episodes: 1 });
    if (!choice.text("kind") && question !== usual.question) {
      usual = { question, ...(await ask("v1/editor/learner", question, { signal })) };
      show();
    }
    return given(signal);
  }

  show();
  element.open = !choice.isEmpty() || !form.isEmpty();
  return {
    element,
    value,
    forCommand: given,
    has: (name) => choice.has(name) || form.has(name),
    describe: () => "Your learner",
  };
}

/** A field that is left empty need not take its default, so none is shown. */
function offered({ kind, fields }) {
  function open(field) {
    const rate = kind === TEXTBOOK && RATES[field.name];
    const shown = rate ? { description: rate, default: "tuned" } : { default: null };
    return { ...field, ...shown, first: "" };
  }
  return fields.filter(({ name }) => !NOT_OFFERED.includes(name)).map(open);
}
