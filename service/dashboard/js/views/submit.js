// Writing a spec, from an example or from another experiment's, and submitting it.

import { EXPERIMENTS, request } from "../api.js";
import { html, patch } from "../dom.js";
import { specEditor } from "../editor/editor.js";
import { locate, syntaxFault } from "../editor/locate.js";
import { prettyJson } from "../editor/pretty.js";
import { count, duration } from "../format.js";
import { poller } from "../poll.js";
import { experimentLink, submitLink, withQuery } from "../routes.js";
import { actionButton, armName, errorNotice, heading, noteItems } from "../widgets.js";

const LISTED_ARMS = 8;

/** Edited text by its starting point, so that a look at another page loses nothing. */
const drafts = new Map();

export function submitView({ query, signal }) {
  const choices = html("nav", { class: "row examples", "aria-label": "Examples" });
  const estimate = html("div", { class: "stack estimate", role: "status" });
  const notice = errorNotice();
  let source, original;
  // One key for one text: sending it again after a lost answer cannot make a second experiment.
  let key = randomKey();

  const editor = specEditor(edited);

  function edited(text) {
    drafts.set(source, text);
    key = randomKey();
    patch(estimate);
  }

  function start({ examples, example, spec }) {
    source = query.copy ?? example;
    original = prettyJson(spec);
    editor.setText(drafts.get(source) ?? original);
    patch(choices, html("span", { class: "muted" }, "Examples"), exampleLinks(examples, example));
    buttons.hidden = false;
  }

  /** Post the text as it was typed. Returns the answer, or null after marking the faults. */
  async function send(address, headers) {
    const body = editor.text();
    const malformed = syntaxFault(body);
    patch(estimate);
    editor.showFaults(malformed ? [malformed] : []);
    if (malformed) return null;
    try {
      const json = { "Content-Type": "application/json" };
      return await request(address, { method: "POST", headers: { ...json, ...headers }, body });
    } catch (error) {
      // Once the text has changed, the offsets would be wrong.
      if (!error.errors?.length || editor.text() !== body) throw error;
      const pointers = error.errors.map(({ pointer }) => pointer);
      const offsets = locate(body, pointers);
      editor.showFaults(error.errors.map((fault, at) => ({ ...fault, offset: offsets[at] })));
      return null;
    }
  }

  async function check() {
    const checked = editor.text();
    const plan = await send(withQuery(EXPERIMENTS, { dry_run: true }));
    if (plan && editor.text() === checked) patch(estimate, describePlan(plan));
  }

  async function submit() {
    const experiment = await send(EXPERIMENTS, { "Idempotency-Key": key });
    if (experiment && !signal.aborted) location.hash = experimentLink(experiment.id);
  }

  function reset() {
    editor.setText(original);
    edited(original);
  }

  const buttons = html(
    "div",
    { class: "row", hidden: true },
    actionButton("Submit", submit, notice, { class: "primary" }),
    actionButton("Check", check, notice),
    actionButton("Start over", reset, notice),
  );
  poller({ signal, load: (stop) => loadSource(query, stop), show: start, fail: notice.show })();

  const side = html(
    "div",
    { class: "stack" },
    buttons,
    notice.element,
    editor.faultList,
    estimate,
    html(
      "p",
      { class: "caption" },
      "Check validates the spec and estimates its cost, but runs nothing. The ",
      html("a", { href: "/docs", target: "_blank" }, "API reference"),
      " describes every field.",
    ),
  );
  return [
    heading(query.copy ? "Edit a copy" : "New experiment"),
    choices,
    html("div", { class: "workbench" }, editor.element, side),
  ];
}

async function loadSource(query, signal) {
  const { paths } = await request("/openapi.json", { signal });
  const { examples } = paths[EXPERIMENTS].post.requestBody.content["application/json"];
  if (query.copy) {
    const address = `${EXPERIMENTS}/${encodeURIComponent(query.copy)}/spec`;
    return { examples, spec: await request(address, { signal }) };
  }
  const names = Object.keys(examples);
  const example = names.includes(query.example) ? query.example : names[0];
  return { examples, example, spec: examples[example].value };
}

function exampleLinks(examples, current) {
  return Object.entries(examples).map(([example, { summary }]) => {
    const link = { class: "button", href: submitLink({ example }) };
    return html("a", { ...link, "aria-current": example === current && "true" }, summary);
  });
}

function describePlan({ arms, notes, runs, steps, estimated_cpu_seconds: seconds }) {
  const sizes = [count(arms.length, "arm"), count(runs, "run"), count(steps, "step")].join(", ");
  const verdict = `Ready to run: ${sizes}. Estimated CPU time: ${duration(seconds)}.`;
  const listed = arms.slice(0, LISTED_ARMS).map((arm) => html("li", {}, armName(arm)));
  const others = arms.length - listed.length;
  return [
    html("p", { class: "notice good" }, verdict),
    noteItems(notes),
    html("ol", { start: 0 }, listed),
    others > 0 && html("p", { class: "caption" }, `and ${count(others, "more arm")}`),
  ];
}

/** `crypto.randomUUID` exists only over HTTPS and on localhost. */
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
