// Buttons, menus and dialogs.
import { inTurn, note, notify, once, outcome, pin, post, prepare } from "./toasts.js";

function openDialog(dialog) {
  for (const input of dialog.querySelectorAll("[data-remember]")) {
    input.value ||= localStorage.getItem(input.name) ?? "";
    input.oninput = () => localStorage.setItem(input.name, input.value);
  }
  dialog.showModal();
  dialog.dispatchEvent(new Event("opened"));
}

async function download(request) {
  const response = await request();
  const link = document.createElement("a");
  link.download = fileName(response.headers.get("Content-Disposition"));
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  URL.revokeObjectURL(link.href);
  const warning = response.headers.get("Mailstudio-Warning");
  if (warning) pin(note(outcome(decodeURIComponent(warning), "error")));
}

function fileName(disposition) {
  const encoded = disposition.match(/filename\*=UTF-8''(.+)/);
  return encoded ? decodeURIComponent(encoded[1]) : disposition.match(/filename="?([^"]+)/)[1];
}

async function copy(selector) {
  const lines = document.querySelectorAll(selector);
  await navigator.clipboard.writeText([...lines].map((line) => line.textContent).join("\n"));
  notify("Copied");
}

async function writeDown() {
  const { file } = await (await post("/write-down")).json();
  notify(`Saved ${file}`);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

addEventListener("click", ({ target, detail }) => {
  closeMenus(target.closest("summary")?.parentElement);
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.dialog) openDialog(document.getElementById(button.dataset.dialog));
  // The second half of a double click asks for nothing new.
  if (button.dataset.download && detail < 2) {
    const request = prepare(button.dataset.download);
    inTurn(button, () => download(request));
  }
  if (button.dataset.copy) inTurn(button, () => copy(button.dataset.copy));
  if (button.id === "write-down") once(button, writeDown);
  if ("close" in button.dataset) button.closest("dialog").close();
});
// A click in an email's frame reaches this page only as a loss of focus.
addEventListener("blur", () => closeMenus());
