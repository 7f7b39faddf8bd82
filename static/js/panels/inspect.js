// Inspect: pointing at an element of the email, and asking the server where it came from.
import { loadedFrames } from "../frames.js";
import { notify, post } from "../toasts.js";
import { NUMBER, outline } from "./outline.js";

const panel = document.getElementById("inspect");
const details = document.getElementById("element");
const numbered = `body[${NUMBER}], body [${NUMBER}]`;
// What the panel tells of. It is kept by its `number`, `locale` and the `word` under the pointer,
// and not as a node, so that it outlasts its frame. The server adds a `signature`.
let selected = null;
let isPinned = false;
// The promise that the panel has caught up with the selection.
let asking;
let isStale = false;

async function ask() {
  try {
    while (isStale && selected) {
      isStale = false;
      const asked = selected;
      const html = await (await post("/element", asked)).text();
      if (!selected) break;
      details.innerHTML = html;
      // After a save, the element may have another number.
      const { number = asked.number, signature = "" } = details.firstElementChild.dataset;
      Object.assign(asked, { number, signature });
      outlineSelected();
    }
  } catch (error) {
    notify(error.message, "error");
  }
  asking = null;
}

function askAgain() {
  isStale = true;
  asking ??= ask();
}

function outlineSelected(options) {
  if (!panel.hidden) outline(selected ? [selected.number] : [], selected?.locale, options);
}

function pin(is) {
  isPinned = is;
  panel.classList.toggle("pinned", is);
}

const localeOf = (element) => element.ownerDocument.defaultView.frameElement.dataset.locale;
const placeOf = (element, word = { word: "", occurrence: 0 }) => ({
  number: element.getAttribute(NUMBER) ?? "-1",
  locale: localeOf(element),
  ...word,
});
const isSelected = (place) => Object.keys(place).every((key) => place[key] === selected?.[key]);

function select(place, options) {
  if (isSelected(place)) return;
  selected = place;
  outlineSelected(options);
  askAgain();
}

/** The word of `element` itself that is under the pointer, and how often it comes before that. */
function wordAt(element, { clientX: x, clientY: y }) {
  const page = element.ownerDocument;
  const caret = page.caretPositionFromPoint?.(x, y) ?? page.caretRangeFromPoint?.(x, y);
  const [node, offset] = [caret?.offsetNode ?? caret?.startContainer, caret?.offset ?? caret?.startOffset];
  const texts = [...element.childNodes].filter((each) => each.nodeType === Node.TEXT_NODE);
  if (!texts.includes(node)) return;
  const words = [...node.data.matchAll(/[\p{L}\p{N}]+/gu)];
  const found = words.find((each) => each.index + each[0].length >= offset) ?? words.at(-1);
  if (!found) return;
  const range = page.createRange();
  range.selectNode(node);
  const isUnder = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  if (![...range.getClientRects()].some(isUnder)) return;
  const before = [...texts.slice(0, texts.indexOf(node)).map((each) => each.data), node.data.slice(0, found.index)];
  return { word: found[0], occurrence: before.join(" ").split(found[0]).length - 1 };
}

/** After the view has changed. The selection lasts for as long as the email is open. */
export function syncInspect() {
  if (details.dataset.email !== location.pathname) {
    selected = null;
    pin(false);
    details.replaceChildren();
  }
  details.dataset.email = location.pathname;
  const view = document.querySelector(".view").dataset;
  if (selected && view.compare !== "locales") selected.locale = view.locale;
  if (selected && !panel.hidden) askAgain();
}

/** Make a frame's document answer the pointer while Inspect is open. */
export function inspectIn(page) {
  const aimedAt = (event) => {
    const element = panel.hidden ? null : (event.target.closest?.(numbered) ?? page.body);
    return element && placeOf(element, wordAt(element, event));
  };
  page.addEventListener("mousemove", (event) => {
    const place = !isPinned && aimedAt(event);
    if (place) select(place);
  });
  const choose = async (event) => {
    const place = aimedAt(event);
    if (!place) return;
    event.preventDefault();
    event.stopPropagation();
    const opens = event.altKey || (isPinned && place.number === selected.number);
    select(place);
    pin(true);
    await asking;
    if (opens) document.getElementById(event.altKey ? "origin-in-editor" : "origin")?.click();
  };
  page.addEventListener("click", choose, true);
  outlineSelected();
}

panel.addEventListener("click", ({ target }) => {
  if (target.closest("#unpin")) return pin(false);
  const step = target.closest("[data-step]")?.dataset.step;
  const frames = loadedFrames();
  const page = (frames.find((frame) => frame.dataset.locale === selected?.locale) ?? frames[0])?.contentDocument;
  if (!step || !page) return;
  const current = page.querySelector(`[${NUMBER}="${selected?.number}"]`);
  // Emails nest many tables, so the steps stop only at what has words or a picture of its own.
  const hasContent = (element) =>
    element.matches("img, a, hr") ||
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const stops = [...page.querySelectorAll(numbered)].filter(
    (element) => element === current || (hasContent(element) && element.checkVisibility()),
  );
  const at = stops.indexOf(current);
  const choices = { previous: stops[at - 1], next: stops[at + 1] };
  const element = step === "parent" ? current?.parentElement.closest(numbered) : choices[step];
  if (!element) return;
  select(placeOf(element), { reveal: true });
  pin(true);
});
