// Who is signed in.

import { patch } from "../dom.js";
import { poller } from "./poll.js";
import { BRIEF_MS, request } from "./request.js";
import { onTokenChange, storedToken, storeToken } from "./token.js";

let known = null;

/** `{ name, admin, needs_token }`. The service is asked once for each token. */
export async function viewer(signal) {
  if (known?.token !== storedToken()) {
    const answer = await request("v1/me", { signal, patience: BRIEF_MS });
    known = { token: storedToken(), answer };
  }
  return known.answer;
}

export const mayChange = ({ name, admin }, { owner }) => admin || name === owner;

/** Keep the viewer's name in the masthead. */
export function setUpAccount(onSignOut) {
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
    // Not by a reload, which during an outage would end on the browser's error page.
    onSignOut();
  });
  refresh();
}
