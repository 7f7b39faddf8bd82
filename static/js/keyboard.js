// Shortcuts. A control names its own key in `data-key`.
import { step } from "./sidebar.js";

const STEPS = { j: 1, k: -1 };
const ARROWS = { ArrowDown: 1, ArrowUp: -1 };

export function handleKey(event) {
  const { target } = event;
  // The help shows letters as capitals, and Caps Lock may be on.
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (document.querySelector("dialog[open]")) return;
  if (key === "s" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    const save = document.getElementById("save");
    if (document.querySelector(".edited [data-saved], [data-draft]")) save.click();
    else if (document.querySelector(".edited")) save.previousElementSibling.click();
  } else if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  } else if (key in ARROWS) {
    moveWithin(target.closest(".menu[open], .sidebar, .files"), event);
  } else if (key === "Escape") {
    if (!document.querySelector(".menu[open]")) document.getElementById("unpin").click();
    document.querySelector(".menu[open] summary")?.focus();
    document.querySelector(".menu[open]")?.removeAttribute("open");
  } else if (target.matches("input, textarea") && !target.closest("dialog")) {
    return; // A field in a dialog does not count: it keeps the focus briefly after that closes.
  } else if (key in STEPS) {
    step(STEPS[key]);
  } else {
    const controls = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)];
    press(controls.find((control) => control.checkVisibility()) ?? controls[0], event);
  }
}

function press(control, event) {
  if (!control) return;
  event.preventDefault();
  if (!control.checkVisibility()) control.closest("[popover]")?.showPopover();
  if (control.matches("input, summary")) control.focus();
  control.click();
  if (control.dataset.key === "c") {
    document.getElementById("context").hidden = false;
    document.querySelector(".view").dataset.panel = "context";
    document.querySelector("#editor textarea").focus();
  }
}

function moveWithin(list, event) {
  if (!list) return;
  event.preventDefault();
  const all = [...list.querySelectorAll("input, summary, a:not(.tool)")];
  const stops = all.filter((stop) => stop.checkVisibility());
  stops[stops.indexOf(event.target) + ARROWS[event.key]]?.focus();
}
