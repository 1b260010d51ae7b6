// What a spec may say, as this service describes it, plugins included.

import { request } from "./service/request.js";

// What a required field starts at, in a form or a snippet.
const FIRST_VALUES = {
  horizon: 20,
  episodes: 1000,
  size: 8,
  states: 10,
  actions: 3,
  branching: 2,
  layout: ["S...", ".##.", ".X..", "...G"],
};

let known = null;

/**
 * `{ algorithms, mdps, sources, objects }` list `{ kind, description, fields }`, where `objects`
 * are the parts of a spec that have no kind. `assessment` lists an assessment's fields, and
 * `fieldsOf(field)` those of the object that a field holds.
 */
export async function vocabulary(signal) {
  known ??= await load(signal);
  return known;
}

async function load(signal) {
  const [kinds, { components }] = await Promise.all(
    ["v1/kinds", "openapi.json"].map((path) => request(path, { signal })),
  );

  function fieldsIn({ properties = {}, required = [] }) {
    return Object.entries(properties).map(([name, accepts]) => ({
      name,
      description: accepts.description ?? "",
      required: required.includes(name),
      default: accepts.default ?? null,
      accepts,
    }));
  }

  function fieldsOf(field) {
    const reference = forms(field).find((form) => form.$ref)?.$ref;
    return fieldsIn(components.schemas[reference?.split("/").at(-1)] ?? {});
  }

  const named = {
    spec: "ExperimentSpec",
    reuse: "Reuse",
    noise: "Noise",
    experience: "Experience",
  };
  const objects = Object.entries(named).map(([kind, name]) => {
    const schema = components.schemas[name];
    return { kind, description: schema.description, fields: fieldsIn(schema) };
  });
  return { ...kinds, objects, assessment: fieldsIn(components.schemas.Assessment), fieldsOf };
}

/** The JSON schemas of the forms that a field may take, but for null. */
export function forms({ accepts }) {
  const alternatives = accepts.anyOf ?? accepts.oneOf;
  if (alternatives) return alternatives.flatMap((each) => forms({ accepts: each }));
  return accepts.type === "null" ? [] : [accepts];
}

/** The values that a field lists: its words, or true and false. */
export function listedValues(field) {
  const values = (form) => (form.type === "boolean" ? [true, false] : (form.enum ?? form.const));
  return forms(field).flatMap((form) => values(form) ?? []);
}

export const firstValue = (field) => FIRST_VALUES[field.name] ?? listedValues(field)[0] ?? null;

/** The other kinds of MDP know their own. */
export const needsHorizon = (kind, { name }) =>
  name === "horizon" && !["gymnasium", "deep_sea", "perturbed"].includes(kind);
