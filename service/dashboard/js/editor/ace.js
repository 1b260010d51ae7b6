// Loading Ace, which the build copies from a Python package. Only the editor's page pays for it.

import { html } from "../dom.js";
import { Away } from "../service/failures.js";

const FOLDER = "dashboard/ace";
const loaded = new Set();

export async function loadAce() {
  await Promise.all([load("css/ace.css"), load("ace.js")]);
  // The page's security policy forbids the style elements that Ace would otherwise add.
  window.ace.config.set("useStrictCSP", true);
  await Promise.all(["mode-yaml.js", "ext-language_tools.js", "ext-searchbox.js"].map(load));
  return window.ace;
}

async function load(file) {
  if (loaded.has(file)) return;
  const address = `${FOLDER}/${file}`;
  const element = file.endsWith(".css")
    ? html("link", { rel: "stylesheet", href: address })
    : html("script", { src: address });
  await new Promise((resolve, reject) => {
    element.onload = resolve;
    element.onerror = () => reject(new Away());
    // First, so that our own styles win.
    document.head.prepend(element);
  });
  loaded.add(file);
}
