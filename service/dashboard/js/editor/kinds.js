// The service's kinds with their fields, to read and to insert.

import { html, patch } from "../dom.js";
import { firstValue, listedValues, needsHorizon } from "../vocabulary.js";
import { actionButton, card, errorNotice, prose, select } from "../widgets.js";

const GROUPS = {
  algorithms: "Algorithms",
  mdps: "MDPs",
  sources: "Sources of a table",
  objects: "Other parts",
};

/** `onInsert` gets the chosen kind as an object, with its required fields. */
export function kindsCard(words, onInsert) {
  const groups = Object.entries(GROUPS).map(([group, title]) => ({
    title,
    choices: words[group].map(({ kind }, at) => [`${group} ${at}`, kind]),
  }));
  const menu = select(groups, null, { "aria-label": "Kind", onchange: describe });
  const notice = errorNotice();
  const insertion = actionButton("Insert at the caret", insert, notice);
  const about = html("p");
  const list = html("dl", { class: "fields" });

  function chosen() {
    const [group, at] = menu.value.split(" ");
    return { ...words[group][at], group };
  }

  function describe() {
    const { description, fields, group } = chosen();
    insertion.hidden = group === "objects";
    patch(about, prose(description));
    patch(list, fields.map(entry));
  }

  function insert() {
    const { kind, fields } = chosen();
    const required = fields.filter((field) => field.required || needsHorizon(kind, field));
    onInsert({
      kind,
      ...Object.fromEntries(required.map((each) => [each.name, firstValue(each)])),
    });
  }

  describe();
  return card("Kinds and fields", [menu, insertion], notice.element, about, list);
}

function entry(field) {
  const words = listedValues(field).filter((value) => typeof value === "string");
  const facts = [
    field.required && "required",
    field.default !== null && `default ${JSON.stringify(field.default)}`,
    words.length > 1 && `one of ${words.join(", ")}`,
  ];
  return [
    html("dt", {}, html("code", {}, field.name)),
    html("dd", {}, prose(field.description), html("small", {}, facts.filter(Boolean).join("; "))),
  ];
}
