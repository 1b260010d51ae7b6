// Will my table help? An MDP and a table go in, and an experiment answers.

import { commandBox } from "../assess/command.js";
import { fieldsForm } from "../assess/form.js";
import { learnerStep } from "../assess/learner.js";
import { mdpStep } from "../assess/mdp.js";
import { answerButtons } from "../assess/readings.js";
import { tableStep } from "../assess/table.js";
import { html } from "../dom.js";
import { pointerParts } from "../service/failures.js";
import { poller } from "../service/poll.js";
import { viewer } from "../service/viewer.js";
import { submission } from "../submission.js";
import { vocabulary } from "../vocabulary.js";
import { card, errorNotice, heading } from "../widgets.js";

const INTRODUCTION =
  "Give a task and your Q table. You learn what the table earns there as it is, which table is " +
  "the best, and how to start if you must go on learning. You can download each of them.";
const LONGEST_NAME = 200;
const FIRST_EPISODES = 2000;
const FOLDED_FIELDS = ["tie_break", "seeds", "tuning_seeds", "name", "rewards", "regret"];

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
  const task = mdpStep({ words, signal, onChange, isExplained: () => table.isGiven() });
  const table = tableStep({ signal, onChange, task });
  const [learner, run] = [learnerStep(words), runStep(words)];
  const command = commandBox({ task, table, learner, run }, signal);
  let hadTable = table.isGiven();

  function onChange() {
    check();
    table.redraw();
    // The task's faults are shown by its picture only until there is a whole question to check.
    if (hadTable !== table.isGiven()) task.redraw();
    hadTable = table.isGiven();
  }

  function check(delay) {
    here.hidden = task.isCode() || table.isPickle();
    command.offer(here.hidden);
    sending.changed(delay);
  }

  async function body(stop) {
    const given = { mdp: await task.value(stop), ...(await table.value(stop)) };
    const name = `${table.name()} on ${task.name(given.mdp)}`.slice(0, LONGEST_NAME);
    const others = { learner: await learner.value(given, stop), ...(await run.value(stop)) };
    return JSON.stringify({ name, ...given, ...others });
  }

  /** The control that a fault lies in, or else the step. */
  function placeOf(pointer) {
    const parts = pointerParts(pointer);
    const owners = { mdp: task, source: table, state_map: table, action_map: table, learner };
    const step = owners[parts[0]] ?? run;
    const name = parts.findLast(step.has);
    return name ? `\`${name}\`` : step.describe(parts.slice(1).join("."));
  }

  function answer(texts) {
    table.fill(texts);
    // The question is about to go, and its buttons with it.
    sending.button.focus();
  }

  const sending = submission({
    signal,
    address: "v1/assessments",
    verb: "Assess",
    body,
    placeOf,
    remedies: (fault) => answerButtons(fault, answer),
  });
  const buttons = html("div", { class: "row" }, sending.button);
  const here = html("div", { class: "stack" }, sending.element, buttons);
  const forms = html(
    "div",
    { class: "stack", oninput: () => check() },
    run.elements,
    learner.element,
  );
  const last = card("3. The answer", null, forms, here, command.element);
  check(0);
  return [task.element, html("div", { class: "halves" }, table.element, last)];
}

function runStep({ assessment }) {
  const named = (name) => assessment.find((field) => field.name === name);
  const form = fieldsForm("run", [
    { ...named("episodes"), first: FIRST_EPISODES },
    { ...named("afterwards"), first: "" },
    ...FOLDED_FIELDS.map(named),
  ]);
  return { ...form, forCommand: form.value, describe: () => null };
}
