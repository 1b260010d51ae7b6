// Answering the service's question about how a table is meant.

import { html } from "../dom.js";

const QUESTION = /If that is how it is meant, give (.*); if it is meant as it was read, give (.*)/s;
const BETWEEN_OFFERS = /(?<=\)), or (?=`)/;
const WORDS = {
  action_names: (names) => JSON.parse(names).join(", "),
  state_order: (order) => `rows in ${order} order`,
  costs: (flag) => (flag === "true" ? "costs" : "rewards"),
};

/** A button for each answer, which hands its fields' texts to `fill`. None for another fault. */
export function answerButtons({ detail }, fill) {
  const [, offers, present] = QUESTION.exec(detail) ?? [];
  if (!offers) return null;

  function button(text, fields) {
    const onclick = () => fill(Object.fromEntries(fields));
    return html("button", { type: "button", "data-key": fields, onclick }, text);
  }

  const others = offers.split(BETWEEN_OFFERS).map(fieldsIn);
  return html(
    "div",
    { class: "row" },
    others.map((fields) => button(`Yes, read it as ${fields.map(inWords).join("; ")}`, fields)),
    button("No, it is meant as it was read", fieldsIn(present)),
  );
}

const fieldsIn = (text) => [...text.matchAll(/`(\w+): ([^`]*)`/g)].map((found) => found.slice(1));

const inWords = ([name, text]) => WORDS[name]?.(text) ?? `${name} ${text}`;
