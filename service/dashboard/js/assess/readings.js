// Answering the service's question about how a table is meant.

import { html } from "../dom.js";

const QUESTION = /If that is how it is meant, give (.*); if it is meant as it was read, give (.*)/s;
const ANSWERS = ["Yes, read it that way", "No, it is meant as it was read"];

/** A button for each answer, which hands its fields' texts to `fill`. None for another fault. */
export function answerButtons({ detail }, fill) {
  const [, ...options] = QUESTION.exec(detail) ?? [];
  const button = (text, at) => {
    const fields = [...text.matchAll(/`(\w+): ([^`]*)`/g)].map(([, name, value]) => [name, value]);
    const onclick = () => fill(Object.fromEntries(fields));
    return html("button", { type: "button", "data-key": text, onclick }, ANSWERS[at]);
  };
  return options.length > 0 && html("div", { class: "row" }, options.map(button));
}
