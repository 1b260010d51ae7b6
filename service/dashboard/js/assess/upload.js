// A file that the reader has chosen, by its button or by dropping it.

import { html, patch } from "../dom.js";
import { size } from "../format.js";
import { viewersOwn } from "../service/viewer.js";

/** By member and button, so that a look at another page loses none. */
const chosen = new Map();

/** `file()` gives the file or null. `onChange` hears of each new one. */
export function upload(text, onChange) {
  const key = viewersOwn(text);
  const caption = html("span", { class: "muted" });
  const input = html("input", {
    type: "file",
    hidden: true,
    onchange() {
      take(input.files[0]);
      // Or choosing the same file again, once it is mended, would not count as a change.
      input.value = "";
    },
  });
  const element = html(
    "div",
    {
      class: "row drop",
      ondragover: (event) => event.preventDefault(),
      ondrop(event) {
        event.preventDefault();
        take(event.dataTransfer.files[0]);
      },
    },
    html("button", { type: "button", onclick: () => input.click() }, text),
    input,
    caption,
  );
  const file = () => chosen.get(key) ?? null;

  function take(latest) {
    if (!latest) return;
    chosen.set(key, latest);
    describe();
    onChange();
  }

  function describe() {
    patch(caption, file() ? `${file().name}, ${size(file().size)}` : "or drop it here");
  }

  describe();
  return { element, file };
}

/** Like `load(file, option, signal)`, which it calls again only for another file or option. */
export function onceForEach(load) {
  const answers = new WeakMap();
  return async (file, option, signal) => {
    if (answers.get(file)?.option !== option) {
      answers.set(file, { option, answer: await naming(file, load(file, option, signal)) });
    }
    return answers.get(file).answer;
  };
}

async function naming(file, loading) {
  try {
    return await loading;
  } catch (error) {
    throw error.errors?.length ? new Error(`in ${file.name}: ${error.message}`) : error;
  }
}
