// Will my table help? An MDP and a table go in, and an experiment answers.

import { fieldsForm, ownField } from "../assess/form.js";
import { mdpStep } from "../assess/mdp.js";
import { answerButtons } from "../assess/readings.js";
import { tableStep } from "../assess/table.js";
import { html } from "../dom.js";
import { poller } from "../service/poll.js";
import { viewer } from "../service/viewer.js";
import { submission } from "../submission.js";
import { vocabulary } from "../vocabulary.js";
import { card, errorNotice, heading } from "../widgets.js";

const INTRODUCTION =
  "Learning from scratch is set against each way to use your Q table: learning on from it, " +
  "capped by it, frozen, and hedged. A placebo has the same values shuffled. All are tuned " +
  "alike, and the answer comes in plain words.";
const LONGEST_NAME = 200;
const FIRST_EPISODES = 2000;

export function assessView({ signal }) {
  const notice = errorNotice();
  const content = html("div", { class: "stack" });
  const load = (stop) => Promise.all([vocabulary(stop), viewer(stop)]);
  const show = ([words]) => content.append(...steps(words, signal));
  poller({ signal, load, show, notice })();
  const introduction = html("p", { class: "introduction" }, INTRODUCTION);
  return [heading("Will my table help?"), introduction, notice.element, content];
}

function steps(words, signal) {
  const mdp = mdpStep({ words, signal, onChange, isExplained: () => Boolean(table.value()) });
  const table = tableStep({ signal, onChange, task: mdp });
  const effort = fieldsForm("run", runFields(words));
  const learning = fieldsForm("learner", learnerFields(words), undefined, "Your learner");
  let hadTable = false;

  function onChange() {
    sending.changed();
    table.redraw(500);
    // The task's faults are shown by its picture only until there is a whole question to check.
    if (hadTable !== Boolean(table.value())) mdp.redraw();
    hadTable = Boolean(table.value());
  }

  async function body(stop) {
    const given = table.value();
    const task = given && (await mdp.value(stop));
    if (!task) return null;
    const fields = learning.value();
    const learner = Object.keys(fields).length ? { kind: "q_learning", ...fields } : undefined;
    const name = `${table.name()} on ${mdp.name(task)}`.slice(0, LONGEST_NAME);
    return JSON.stringify({ name, mdp: task, ...given, learner, ...effort.value() });
  }

  const sending = submission({
    signal,
    address: "v1/assessments",
    verb: "Assess",
    body,
    missing: () =>
      table.isRefused()
        ? "the table's file was refused; mend it, and choose it again"
        : "choose the missing file first",
    remedies: (fault) => answerButtons(fault, table.fill),
  });
  const forms = [effort.elements, learning.elements];
  const run = card(
    "3. The answer",
    null,
    html("div", { class: "stack", oninput: () => sending.changed() }, forms),
    sending.element,
    html("div", { class: "row" }, sending.button),
  );
  return [mdp.element, html("div", { class: "halves" }, table.element, run)];
}

function runFields({ assessment }) {
  const named = (name) => assessment.find((field) => field.name === name);
  const others = ["seeds", "name", "rewards", "regret"].map(named);
  return [{ ...named("episodes"), first: FIRST_EPISODES }, ...others];
}

/** Those that are left empty are tuned, and not set to their defaults. */
function learnerFields({ algorithms }) {
  const takesTables = algorithms.filter(({ fields }) => fields.some(({ name }) => name === "reuse"));
  const kinds = { type: "string", enum: takesTables.map(({ kind }) => kind) };
  const { fields } = algorithms.find(({ kind }) => kind === "q_learning");
  const rate = { anyOf: [{ type: "number" }, { type: "object" }] };
  const own = (name) => ({ ...fields.find((each) => each.name === name), default: null });
  return [
    ownField("kind", "By default `q_learning`, or `ucb_h` for a table with steps.", kinds),
    ...["alpha", "epsilon"].map((name) => ({ ...own(name), accepts: rate, default: "tuned" })),
    ...["gamma", "initial", "update", "tie_break"].map(own),
  ];
}
