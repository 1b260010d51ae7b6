// A form for a kind's fields, made from the service's description of them.

import { html } from "../dom.js";
import { isJson, toJson } from "../editor/reading.js";
import { viewersOwn } from "../service/viewer.js";
import { keptInTab } from "../storage.js";
import { firstValue, forms, listedValues } from "../vocabulary.js";
import { prose, select } from "../widgets.js";

const SCALARS = ["integer", "number", "string", "boolean"];
// A comma within quotes or parentheses belongs to a name.
const LIST_ITEM = /"[^"]*"|'[^']*'|(?![,\s])(?:\([^()]*\)|[^,])+/g;

const isRows = (form) => form.type === "array" && form.items?.type === "string";

export const fitsAForm = (field) =>
  field.isList || forms(field).some((form) => SCALARS.includes(form.type));

/** A field that no schema describes. One that `isList` is typed with commas. */
export const ownField = (name, description, accepts, more) => ({
  name,
  description,
  accepts,
  default: null,
  ...more,
});

/** Give a control the text that this member last gave it in this tab, or else `first`. */
export function remembered(name, control, first = "") {
  const typed = keptInTab(viewersOwn("assessment"));
  control.value = typed.read()?.[name] ?? first;
  if (control.selectedIndex === -1) control.selectedIndex = 0;
  control.addEventListener("input", () => typed.write({ ...typed.read(), [name]: control.value }));
  return control;
}

/**
 * Fields that are required or have a `first` value stand in front, and the others are folded away.
 * `value(signal)` leaves out those that are empty.
 */
export function fieldsForm(scope, fields, fieldsOf = () => [], title = "More fields") {
  const entries = fields.flatMap((field) => {
    if (fitsAForm(field)) return entry(scope, field);
    const inner = fieldsOf(field).filter(fitsAForm);
    return inner.map((each) => ({ ...entry(scope, each), parent: field.name }));
  });
  const grid = (chosen) =>
    html(
      "div",
      { class: "form-grid" },
      chosen.map(({ element }) => element),
    );
  const { true: front = [], false: folded = [] } = Object.groupBy(entries, (each) => each.isFront);
  const more = html("details", {}, html("summary", {}, title), grid(folded));
  more.open = folded.some(isFilled);

  const controlOf = (name) => entries.find((each) => each.name === name)?.control;

  async function value(signal) {
    const object = {};
    for (const { name, parent, read } of entries.filter(isFilled)) {
      (parent ? (object[parent] ??= {}) : object)[name] = await read(signal);
    }
    return object;
  }

  /** As if the reader had typed these texts, by field. */
  function fill(texts) {
    for (const { name, control } of entries.filter((each) => each.name in texts)) {
      control.value = texts[name];
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    more.open = folded.some(isFilled);
  }

  return {
    elements: [front.length > 0 && grid(front), folded.length > 0 && more],
    value,
    fill,
    clear: () => fill(Object.fromEntries(entries.map(({ name }) => [name, ""]))),
    isEmpty: () => !entries.some(isFilled),
    has: (name) => Boolean(controlOf(name)),
    text: (name) => controlOf(name)?.value ?? "",
    focus(name) {
      more.open = true;
      controlOf(name).focus();
    },
  };
}

const isFilled = ({ control }) => Boolean(control.value.trim());

function entry(scope, field) {
  const first = field.first ?? (field.required ? firstValue(field) : null);
  const id = `${scope}-${field.name}`;
  const control = remembered(id, controlFor(field), [first ?? []].flat().join("\n"));
  const hint = html("small", { id: `${id}-hint` }, prose(field.description));
  control.id = id;
  control.setAttribute("aria-describedby", hint.id);
  const label = html("label", { for: id }, field.name);
  return {
    name: field.name,
    control,
    isFront: field.required || first !== null,
    element: html("div", { class: "field" }, label, control, hint),
    read: (signal) => valueOf(control.value, field, signal),
  };
}

function controlFor(field) {
  const usual = field.default === null ? "" : String(field.default);
  if (forms(field).every((form) => form.enum || form.type === "boolean")) {
    const choices = listedValues(field).map((value) => [value, String(value)]);
    return select(field.required ? choices : [["", `default ${usual}`.trim()], ...choices]);
  }
  if (!field.isList && forms(field).some(isRows))
    return html("textarea", { rows: 5, wrap: "off", spellcheck: "false" });
  return html("input", { placeholder: usual, autocomplete: "off" });
}

/** Text that fits none of the field's forms goes as it is, for the service to explain. */
function valueOf(text, field, signal) {
  const takes = (...types) => forms(field).some(({ type = "object" }) => types.includes(type));
  if (field.isList) return listOf(text);
  if (forms(field).some(isRows)) return /^\s*\[\s*["']/.test(text) ? listOf(text) : text;
  if (takes("boolean") && ["true", "false"].includes(text)) return text === "true";
  if (takes("integer", "number") && Number.isFinite(Number(text))) return Number(text);
  if (takes("object") && /^\s*\{/.test(text)) return objectOf(text, field, signal);
  return takes("array") && /[[,]/.test(text) ? listOf(text) : text.trim();
}

/** As JSON or YAML writes it. */
async function objectOf(text, { name }, signal) {
  try {
    return JSON.parse(await toJson(text, signal));
  } catch (error) {
    throw error.errors?.length ? new Error(`\`${name}\`: ${error.message}`) : error;
  }
}

/** As JSON or Python writes a list, with or without its brackets and quotes. */
function listOf(text) {
  const items = text.replace(/^\s*\[|\]\s*$/g, "").match(LIST_ITEM) ?? [];
  return items.map((item) => {
    const word = item.trim().replace(/^None$/, "null");
    return isJson(word) ? JSON.parse(word) : word.replace(/^'(.*)'$/, "$1");
  });
}
