// Messages at the bottom of the page, and the requests whose outcome they tell.
import { routeTo, unsaved } from "./address.js";

const BRIEFLY = 2500;
const LONG_ENOUGH_TO_CLICK = 12_000;
const toast = document.getElementById("toast");
const parts = document.getElementById("outcome").content;
let passing;

/** `kind` is "error" or "pending", or empty for plain news. */
export function outcome(message, kind = "") {
  const element = parts.firstElementChild.cloneNode(true);
  element.className += ` ${kind}`;
  if (kind !== "error") element.firstElementChild.remove();
  element.lastElementChild.textContent = message;
  return element;
}

export function note(...children) {
  const element = document.createElement("div");
  element.className = "note";
  element.append(...children);
  return element;
}

/** Show a note until it is dismissed or, if it holds no error and nothing pending, for a while. */
export function pin(element, time = LONG_ENOUGH_TO_CLICK) {
  const dismiss = parts.lastElementChild.cloneNode(true);
  dismiss.onclick = () => element.remove();
  element.append(dismiss);
  if (element.parentElement !== toast) toast.append(element);
  if (element.querySelector(".error, .pending")) return;
  setTimeout(() => element.remove(), time);
}

/** News of the moment, which the next such news replaces. `undo` adds a button. */
export function notify(message, kind = "", undo = null) {
  passing?.remove();
  const element = (passing = note(outcome(message, kind)));
  if (undo) {
    const button = Object.assign(document.createElement("button"), { textContent: "Undo" });
    button.className = "button small";
    button.onclick = () => (element.remove(), undo());
    element.append(button);
  }
  pin(element, undo ? LONG_ENOUGH_TO_CLICK : BRIEFLY);
  element.querySelector(".button")?.focus();
}

/** An error is about the last thing that was tried, so it goes when the user moves on. */
export function clearError() {
  if (passing?.querySelector(".error")) passing.remove();
}

/** Post to an action's route for the open view. What it throws has a message fit to show. */
export async function post(action, fields = {}) {
  const body = new URLSearchParams({ ...fields, ...unsaved() });
  const response = await fetch(routeTo(action), { method: "POST", body }).catch(() => {
    throw new Error("The studio is not running.");
  });
  if (response.ok) return response;
  throw new Error(response.status === 422 ? await response.text() : unexpected(response));
}

export const unexpected = ({ status, statusText }) =>
  `The studio answered ${status} ${statusText}. Its terminal may say why.`;

/** Run `work` once, however often `button` is pressed meanwhile, and report its failure. */
export async function whileBusy(button, work, report = (message) => notify(message, "error")) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(error.message);
  } finally {
    button.ariaBusy = null;
  }
}

for (const type of ["navigated", "input", "click"]) addEventListener(type, clearError, true);
