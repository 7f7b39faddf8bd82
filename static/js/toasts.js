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

/** A function that posts to an action's route, for the view as it is now. */
export function prepare(action, fields = {}) {
  const [route, body] = [routeTo(action), new URLSearchParams({ ...fields, ...unsaved() })];
  return () => send(route, body);
}

/** What it throws has a message fit to show. */
export const post = (action, fields) => prepare(action, fields)();

async function send(route, body) {
  const response = await fetch(route, { method: "POST", body }).catch(() => {
    throw new Error("The studio is not running.");
  });
  if (response.ok) return response;
  throw new Error(response.status === 422 ? await response.text() : unexpected(response));
}

export const unexpected = ({ status, statusText }) =>
  `The studio answered ${status} ${statusText}. Its terminal may say why.`;

const queues = new WeakMap();

/** Run `work` after what `button` is already doing, and report its failure. */
export async function inTurn(button, work, report = (message) => notify(message, "error")) {
  button.ariaBusy = "true";
  const turn = (queues.get(button) ?? Promise.resolve()).then(work).catch((error) => report(error.message));
  queues.set(button, turn);
  await turn;
  if (queues.get(button) === turn) button.ariaBusy = null;
}

/** For work that a second press would only repeat, such as making a file. */
export const once = (button, work, report) => button.ariaBusy || inTurn(button, work, report);

for (const type of ["navigated", "input", "click"]) addEventListener(type, clearError, true);
