// The findings: outlining each one's elements, and starting a fixture for a branch.
import { changed, navigate } from "../address.js";
import { notify, post, whileBusy } from "../toasts.js";
import { outline } from "./outline.js";

const list = document.getElementById("findings");
// The finding whose elements stay outlined, which outlasts the list's own changes.
let chosen;
let isRevealed = true;

function show(finding, reveal) {
  const numbers = finding?.dataset.elements.split(" ").filter(Boolean) ?? [];
  outline(numbers, finding?.dataset.locale, { reveal });
}

/** After the list has been renewed for the open view, or a frame has loaded. */
export function syncFindings() {
  if (list.parentElement.hidden) return;
  const finding = [...list.children].find((each) => chosen && each.dataset.finding === chosen);
  show(finding, !isRevealed);
  isRevealed = true;
}

function choose({ target }) {
  const finding = target.closest(".finding");
  chosen = finding?.dataset.finding;
  isRevealed = !target.closest(".outline");
  show(finding, true);
}

list.addEventListener("mouseover", ({ target }) => show(target.closest(".finding"), true));
list.addEventListener("mouseleave", syncFindings);
list.addEventListener("focusin", choose);
list.addEventListener("click", choose);

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-branch]");
  if (!button) return;
  whileBusy(button, async () => {
    const response = await post("/branch", JSON.parse(button.dataset.branch));
    const { fixture, file, locale } = await response.json();
    const view = { fixture, tab: null, file: null, line: null, panel: "context" };
    navigate(changed(locale ? { ...view, locale } : view));
    notify(`Saved ${file}`);
  });
});
