// A file that the reader has chosen, by its button or by dropping it, and what the service reads
// in it.

import { html, patch } from "../dom.js";
import { size } from "../format.js";
import { isPassing } from "../service/failures.js";
import { poller } from "../service/poll.js";
import { viewersOwn } from "../service/viewer.js";
import { Unready } from "../submission.js";
import { errorNotice } from "../widgets.js";

/** By member and button, so that a look at another page loses none. */
const chosen = new Map();
/** By file: the option with which it was last read, and the promise of the answer. */
const readings = new WeakMap();

const isRefusal = (error) => !isPassing(error) && error.name !== "AbortError";

/**
 * - `form` has the fields that speak of the file. They come with it, and go with it.
 * - `read(file, option, signal)` is called once for each file and `option()`.
 * - `onChange` hears `{ chosen }` for each new file, and then `{ content }` or `{ refusal }`.
 */
export function upload({ text, whose, form, signal, read, option = () => null, onChange }) {
  const key = viewersOwn(text);
  const file = () => chosen.get(key) ?? null;
  const caption = html("span", { class: "muted" });
  const notice = errorNotice();
  const onchange = () => isRead() || poll();
  const fields = html("div", { class: "stack", onchange }, form.elements);
  const input = html("input", {
    type: "file",
    hidden: true,
    onchange() {
      take(input.files[0]);
      // Or choosing the same file again, once it is mended, would not count as a change.
      input.value = "";
    },
  });
  const target = html(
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

  function take(latest) {
    if (!latest) return;
    chosen.set(key, latest);
    form.clear();
    notice.clear();
    look();
    onChange({ chosen: latest });
  }

  const isRead = () => readings.get(file())?.option === option();

  function reading() {
    const [current, given] = [file(), option()];
    if (!isRead()) {
      const answer = naming(current, read(current, given, signal));
      readings.set(current, { option: given, answer });
      answer.catch((error) => isRefusal(error) || readings.delete(current));
    }
    return readings.get(current).answer;
  }

  const poll = poller({
    signal,
    notice,
    load: reading,
    show: (content) => onChange({ content }),
    refused: (refusal) => onChange({ refusal }),
  });

  function look() {
    patch(caption, file() ? `${file().name}, ${size(file().size)}` : "or drop it here");
    fields.hidden = !file();
    if (file()) poll();
  }

  async function content() {
    if (!file()) throw new Unready(`choose ${whose} file`);
    try {
      return await reading();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      throw new Unready(`${whose} file was refused; mend it, and choose it again`);
    }
  }

  look();
  return { elements: [target, notice.element], fields, file, content };
}

async function naming(file, loading) {
  try {
    return await loading;
  } catch (error) {
    throw error.errors?.length ? new Error(`in ${file.name}: ${error.message}`) : error;
  }
}
