// What can be done with an experiment. Only its owner and admins are offered what changes it.

import { confirmLoss } from "../dialog.js";
import { html } from "../dom.js";
import { experimentName } from "../format.js";
import { lastPlace } from "../list/filters.js";
import { listLink, submitLink } from "../routes.js";
import { Away } from "../service/failures.js";
import { asText, request } from "../service/request.js";
import { mayChange } from "../service/viewer.js";
import { actionButton, errorNotice, isUnfinished } from "../widgets.js";
import { askForMoreSeeds } from "./more-seeds.js";

export function actionBar({ id, path, spec, signal, seedsNeeded, onChange }) {
  const notice = errorNotice();
  let shown = null;

  /** The failure stays on show after an outage, so it must stay true. */
  async function change(name, address, options) {
    try {
      await request(address, { ...options, read: asText });
    } catch (error) {
      throw error instanceof Away ? new Error(`“${name}” did not get through; try again`) : error;
    }
  }

  async function post(name) {
    await change(name, `${path}/${name.toLowerCase()}`, { method: "POST" });
    onChange();
  }

  async function remove() {
    const question = `Delete “${experimentName(shown)}”?`;
    const loss = `It belongs to ${shown.owner}. Its results are removed for everyone, for good.`;
    if (!(await confirmLoss({ question, loss, verb: "Delete for good", signal }))) return;
    await change("Delete", path, { method: "DELETE" });
    if (!signal.aborted) location.replace(listLink(lastPlace.read() ?? {}));
  }

  const cancel = actionButton("Cancel", () => post("Cancel"), notice);
  const resume = actionButton("Resume", () => post("Resume"), notice);
  const rerun = actionButton(
    "More seeds",
    () => askForMoreSeeds(spec, seedsNeeded(), signal),
    notice,
  );
  const copy = html("a", { class: "button", href: submitLink({ copy: id }) }, "Edit a copy");
  const deletion = actionButton("Delete", remove, notice, { class: "danger" });
  const controls = [cancel, resume, rerun, copy, deletion];

  function offer(experiment, me) {
    const focused = controls.find((control) => control === document.activeElement);
    const [may, unfinished] = [mayChange(me, experiment), isUnfinished(experiment)];
    if (shown && shown.status !== experiment.status) notice.clear();
    shown = experiment;
    cancel.hidden = !may || !unfinished;
    resume.hidden = !may || unfinished || experiment.status === "succeeded";
    rerun.hidden = unfinished;
    deletion.hidden = !may;
    if (focused?.hidden) controls.find((control) => !control.hidden).focus();
  }

  return { elements: [html("div", { class: "row" }, controls), notice.element], offer };
}
