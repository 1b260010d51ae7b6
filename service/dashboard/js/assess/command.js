// The form as a command, for what stays on the reader's machine: their code, and their pickles.

import { html, patch } from "../dom.js";
import { poller } from "../service/poll.js";
import { errorNotice } from "../widgets.js";

const WHY =
  "The service runs no code of yours, and opens no pickle. Run this where your files are. It " +
  "gives the same advice, and saves the best table and the one to start from.";
const TASK_FILE = "task.json";
// The fields that have a flag, by their paths in the request. `--set` takes any other.
const FLAGS = {
  "mdp.state": "--state",
  "mdp.horizon": "--horizon",
  "mdp.start": "--start",
  "mdp.first_id": "--first-id",
  "mdp.discount": "--discount",
  "learner.kind": "--learner",
  "learner.alpha": "--alpha",
  "learner.gamma": "--gamma",
  "learner.epsilon": "--epsilon",
  episodes: "--episodes",
  afterwards: "--afterwards",
  tie_break: "--ties",
};

/** `steps` are the form's `{ task, table, learner, run }`. */
export function commandBox(steps, signal) {
  const listing = html("pre", { class: "scroller", tabindex: 0, "aria-label": "The command" });
  const notice = errorNotice();
  const why = html("p", { class: "notice warning" }, WHY);
  const element = html("div", { class: "stack", hidden: true }, why, notice.element, listing);

  async function load(stop) {
    const { task, table, learner, run } = steps;
    return command(
      ...(await Promise.all([task, table, learner, run].map((s) => s.forCommand(stop)))),
    );
  }

  const show = (text) => patch(listing, text);
  const rewrite = poller({ signal, load, show, notice, outdated: () => show(null) });
  return {
    element,
    offer(isNeeded) {
      element.hidden = !isNeeded;
      if (isNeeded) rewrite();
    },
  };
}

function command({ mdp = TASK_FILE, fields, written }, table, learner, run) {
  const { file = "q.npy", source, ...maps } = table;
  const suffix = /\.(pkl|csv|json)$/i.exec(file)?.[1].toLowerCase() ?? "npy";
  const parts = [
    `qreuse assess ${quoted(file)}`,
    `--mdp ${quoted(mdp)}`,
    ...options(fields, "mdp."),
    ...options(source, "source."),
    ...options({ ...maps, ...run }),
    ...options(learner, "learner."),
    `--save-table best.${suffix}`,
    `--save-start start.${suffix}`,
  ];
  const writing = written ? `echo ${quoted(asText(written))} > ${TASK_FILE}\n` : "";
  return writing + parts.join(" \\\n  ");
}

function options(values = {}, prefix = "") {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => {
    const flag = FLAGS[prefix + name];
    if (flag) return `${flag} ${quoted(typeof value === "string" ? value : asText(value))}`;
    return `--set ${quoted(`${prefix}${name}=${asText(value)}`)}`;
  });
}

const asText = (value) => JSON.stringify(value);

/** For a POSIX shell. */
const quoted = (word) => (/^[\w.:=/+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
