import { html } from "../dom.js";
import { listLink } from "../routes.js";
import { heading } from "../widgets.js";

export function missingView() {
  return [
    heading("No such page"),
    html("p", {}, html("a", { href: listLink() }, "See all experiments")),
  ];
}
