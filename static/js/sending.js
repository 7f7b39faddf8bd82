// Test-send. Each send has a note of its own, which outlives the dialog if the server is slow.
import { routeTo, unsaved } from "./address.js";
import { note, notify, outcome, pin, post } from "./toasts.js";

const dialog = document.getElementById("send");
const form = dialog.querySelector("form");
const results = form.querySelector(".result");
const PENDING = "sending:";
const underWay = new Set();

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form));
  const request = JSON.stringify([routeTo("/send"), fields, unsaved()]);
  if (underWay.has(request)) return;
  underWay.add(request);

  clearResults();
  const sending = { key: crypto.randomUUID(), label: form.dataset.label, to: fields.to };
  await report(sending, post("/send", { ...fields, key: sending.key }), (own) => results.append(own));
  underWay.delete(request);
});

/** Show a send as pending, and then its result. The tab remembers it until then, for a reload. */
async function report(sending, answer, place) {
  const own = note(outcome(`Sending ${sending.label} to ${sending.to}…`, "pending"));
  place(own);
  sessionStorage.setItem(PENDING + sending.key, JSON.stringify(sending));
  try {
    own.innerHTML = await (await answer).text();
  } catch (error) {
    own.replaceChildren(outcome(`Could not send ${sending.label}. ${error.message}`, "error"));
  }
  // Leaving the page fails its requests, though the send goes on.
  setTimeout(() => sessionStorage.removeItem(PENDING + sending.key), own.querySelector(".error") ? 1000 : 0);
  if (!dialog.open || own.parentElement !== results) pin(own);
}

for (const key of Object.keys(sessionStorage).filter((each) => each.startsWith(PENDING))) {
  const sending = JSON.parse(sessionStorage.getItem(key));
  report(sending, post("/send-result", { key: sending.key }), pin);
}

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
