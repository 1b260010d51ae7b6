// Buttons that save an experiment's files.

import { html, patch } from "../dom.js";
import { size } from "../format.js";
import { withQuery } from "../routes.js";
import { download } from "../service/download.js";
import { actionButton, caption, errorNotice } from "../widgets.js";

const SUFFIXES = { latex: "tex", markdown: "md" };
const TABLE_FILES = { NPY: "npy", CSV: "csv", JSON: "json" };

/** Its `elements` tell of the progress and the failures of all its buttons. */
export function saver({ id, path }) {
  const notice = errorNotice();
  const arrived = html("p", { class: "notice" });

  /** The file's name has the experiment's id, and the `words` that tell it from its others. */
  async function save({ route, query = {}, words = [] }, format) {
    const told = [id, ...words].filter((word) => word !== null && word !== undefined);
    const name = told.join("-").replaceAll(/[^\p{L}\p{N}_]+/gu, "-");
    const filename = `${name}.${SUFFIXES[format] ?? format ?? "json"}`;
    const onProgress = (bytes) => patch(arrived, `${filename}: ${size(bytes)} so far`);
    try {
      await download(withQuery(`${path}/${route}`, { ...query, format }), filename, onProgress);
    } catch (error) {
      throw new Error(`nothing was saved: ${error.message}`);
    } finally {
      patch(arrived);
    }
  }

  /** A button for each format. `file()` gives the `{ route, query, words }` to save. */
  function group(title, formats, file) {
    const button = ([text, format]) => actionButton(text, () => save(file(), format), notice);
    const buttons = html("div", { class: "row" }, Object.entries(formats).map(button));
    return html("div", { role: "group", "aria-label": title }, caption(title), buttons);
  }

  /** `what` is an arm's "start", "table" or "policy". `arm()` gives the arm's index. */
  function ofArm(title, what, arm, words = () => ["arm", arm(), what]) {
    const file = () => ({ route: `arms/${arm()}/learned/${what}`, words: words() });
    return group(title, TABLE_FILES, file);
  }

  return { elements: [arrived, notice.element], group, ofArm };
}
