// Who is signed in.

import { patch } from "../dom.js";
import { poller } from "./poll.js";
import { BRIEF_MS, request } from "./request.js";
import { askForToken } from "./sign-in.js";
import { onTokenChange, storeToken } from "./token.js";

let known = null;

onTokenChange(() => (known = null));

/** `{ name, admin, needs_token }`, asked once for each token. `signal` must abort at the next. */
export async function viewer(signal) {
  known ??= await request("v1/me", { signal, patience: BRIEF_MS });
  return known;
}

/** The name under which to keep something of this member's, once `viewer` has answered. */
export const viewersOwn = (name) => (known.needs_token ? `${name} of ${known.name}` : name);

export const mayChange = ({ name, admin }, { owner }) => admin || name === owner;

/** Keep the viewer's name in the masthead. */
export function setUpAccount() {
  const account = document.getElementById("account");
  const refresh = poller({
    load: viewer,
    show({ name, admin, needs_token: needsToken }) {
      account.hidden = !needsToken;
      patch(document.getElementById("viewer"), name, admin && " (admin)");
    },
  });
  onTokenChange(() => {
    account.hidden = true;
    refresh();
  });
  document.getElementById("sign-out").addEventListener("click", () => {
    storeToken(null);
    askForToken();
  });
  refresh();
}
