// Buttons, menus and dialogs.
import { notify, post, whileBusy } from "./toasts.js";

function openDialog(dialog) {
  for (const input of dialog.querySelectorAll("[data-remember]")) {
    input.value ||= localStorage.getItem(input.name) ?? "";
    input.oninput = () => localStorage.setItem(input.name, input.value);
  }
  dialog.showModal();
  dialog.dispatchEvent(new Event("opened"));
}

async function download(action) {
  const response = await post(action);
  const link = document.createElement("a");
  link.download = fileName(response.headers.get("Content-Disposition"));
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  URL.revokeObjectURL(link.href);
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

addEventListener("click", ({ target }) => {
  closeMenus(target.closest("summary")?.parentElement);
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.dialog) openDialog(document.getElementById(button.dataset.dialog));
  if (button.dataset.download) whileBusy(button, () => download(button.dataset.download));
  if (button.dataset.copy) whileBusy(button, () => copy(button.dataset.copy));
  if (button.id === "write-down") whileBusy(button, writeDown);
  if ("close" in button.dataset) button.closest("dialog").close();
});
// A click in an email's frame reaches this page only as a loss of focus.
addEventListener("blur", () => closeMenus());
