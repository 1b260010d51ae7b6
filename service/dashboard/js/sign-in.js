// The token, and the form that asks for it. The form covers the view but leaves it as it is,
// so a token that is revoked in mid-edit costs no work.

const STORAGE_KEY = "qreuse.token";

const form = document.getElementById("sign-in");
const view = document.getElementById("view");
const signOut = document.getElementById("sign-out");
let answer = null;

export const storedToken = () => localStorage.getItem(STORAGE_KEY);

/** Resolves once a token has been entered. All who ask meanwhile share the one form. */
export function askForToken() {
  answer ??= showForm().finally(() => (answer = null));
  return answer;
}

export function setUpSignOut() {
  signOut.hidden = !storedToken();
  signOut.addEventListener("click", () => {
    localStorage.removeItem(STORAGE_KEY);
    location.reload();
  });
}

async function showForm() {
  const refusal = storedToken() ? "That token is unknown or has been revoked." : "";
  form.querySelector("[role=alert]").textContent = refusal;
  localStorage.removeItem(STORAGE_KEY);
  setAsking(true);
  form.elements.token.focus();

  await new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve();
    };
  });
  localStorage.setItem(STORAGE_KEY, form.elements.token.value.trim());
  form.reset();
  setAsking(false);
  view.querySelector("h1").focus();
}

function setAsking(asking) {
  form.hidden = !asking;
  view.hidden = signOut.hidden = asking;
}
