// Test-send. Each send has a note of its own, which outlives the dialog if the server is slow.
import { routeTo, unsaved } from "./address.js";
import { note, notify, outcome, pin, post } from "./toasts.js";

const dialog = document.getElementById("send");
const form = dialog.querySelector("form");
const results = form.querySelector(".result");
const underWay = new Set();

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form));
  const request = JSON.stringify([routeTo("/send"), fields, unsaved()]);
  if (underWay.has(request)) return;
  underWay.add(request);

  const { subject } = form.dataset;
  const own = note(outcome(`Sending ${subject} to ${fields.to}…`, "pending"));
  clearResults();
  results.append(own);
  try {
    own.innerHTML = await (await post("/send", fields)).text();
  } catch (error) {
    own.replaceChildren(outcome(`Could not send ${subject}. ${error.message}`, "error"));
  }
  underWay.delete(request);
  if (!dialog.open || own.parentElement !== results) pin(own);
});

function clearResults() {
  for (const each of [...results.children]) {
    if (each.querySelector(".pending")) pin(each);
    else each.remove();
  }
}

dialog.addEventListener("close", () => {
  // It may have come just as the dialog was being closed.
  const failure = results.querySelector(".error");
  if (failure) notify(failure.textContent.trim(), "error");
  clearResults();
});
dialog.addEventListener("opened", async () => {
  const warnings = document.getElementById("send-warnings");
  warnings.replaceChildren();
  // If this fails then so does the send, which says why.
  warnings.innerHTML = await post("/send-warnings").then((answer) => answer.text(), () => "");
});
// A quick server has answered before the second half of a double click, or a held key's repeat.
form.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});
form.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});
