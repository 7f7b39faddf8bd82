// The findings: outlining each one's elements, and starting a fixture for a branch.
import { changed, navigate } from "../address.js";
import { notify, once, post } from "../toasts.js";
import { outline } from "./outline.js";

const list = document.getElementById("findings");
// The finding whose elements stay outlined, which outlasts the list's own changes.
let chosen;
let isRevealed = true;

function show(finding, reveal) {
  const numbers = finding?.dataset.elements.split(" ").filter(Boolean) ?? [];
  outline(numbers, finding?.dataset.locale, { reveal });
}

/** Side by side, mark each locale's frame that has findings of its own. */
export function markFrames() {
  for (const mark of document.querySelectorAll(".frame-findings")) {
    const own = [...list.children].filter((each) => each.dataset.onlyIn === mark.dataset.locale);
    const severity = own.some((each) => each.matches(".error")) ? "error" : "warning";
    mark.className = `frame-findings tag ${severity}`;
    mark.textContent = `${own.length} finding${own.length === 1 ? "" : "s"}`;
    mark.title = own.map((each) => each.querySelector("p").textContent).join("\n");
    mark.hidden = !own.length;
  }
}

/** After the list has been renewed for the open view, or a frame has loaded. */
export function syncFindings() {
  markFrames();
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
  once(button, async () => {
    const response = await post("/branch", JSON.parse(button.dataset.branch));
    const { fixture, file, locale, tab } = await response.json();
    const view = { fixture, tab, file: null, line: null, panel: "context" };
    navigate(changed(locale ? { ...view, locale } : view));
    notify(`Saved ${file}`);
  });
});
