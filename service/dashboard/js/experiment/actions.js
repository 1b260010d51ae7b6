// Cancel, resume, copy and delete. The service decides who may; a refusal shows in `notice`.

import { request } from "../api.js";
import { html } from "../dom.js";
import { listLink, submitLink } from "../routes.js";
import { actionButton, isUnfinished } from "../widgets.js";

export function actionBar({ id, path, signal, notice, onChange }) {
  async function post(verb) {
    await request(`${path}/${verb}`, { method: "POST" });
    onChange();
  }

  async function remove() {
    if (!(await confirmDeletion(signal))) return;
    await request(path, { method: "DELETE", read: "text" });
    if (!signal.aborted) location.replace(listLink());
  }

  const cancel = actionButton("Cancel", () => post("cancel"), notice);
  const resume = actionButton("Resume", () => post("resume"), notice);
  const copy = html("a", { class: "button", href: submitLink({ copy: id }) }, "Edit a copy");
  const element = html(
    "div",
    { class: "row", hidden: true },
    cancel,
    resume,
    copy,
    actionButton("Delete", remove, notice, { class: "danger" }),
  );

  /** Offer what an experiment with this status allows. */
  function offer(status) {
    const hadFocus = [cancel, resume].includes(document.activeElement);
    element.hidden = false;
    cancel.hidden = !isUnfinished({ status });
    resume.hidden = status !== "cancelled" && status !== "failed";
    if (hadFocus) [cancel, resume, copy].find((control) => !control.hidden).focus();
  }

  return { element, offer };
}

async function confirmDeletion(signal) {
  const dialog = html(
    "dialog",
    { class: "card", "aria-labelledby": "question" },
    html(
      "form",
      { method: "dialog", class: "stack" },
      html("h2", { id: "question" }, "Delete this experiment?"),
      html("p", {}, "Its results are removed for everyone. This cannot be undone."),
      html(
        "div",
        { class: "row" },
        html("button", {}, "Keep it"),
        html("button", { value: "delete", class: "danger" }, "Delete for good"),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  signal.addEventListener("abort", () => dialog.close());
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return dialog.returnValue === "delete";
}
