// Inspect: pointing at an element of the email, and asking the server where it came from.
import { loadedFrames } from "../frames.js";
import { notify, post } from "../toasts.js";
import { NUMBER, outline } from "./outline.js";

const panel = document.getElementById("inspect");
const details = document.getElementById("element");
const numbered = `body[${NUMBER}], body [${NUMBER}]`;
// The element that is pointed at, and the promise that the panel has caught up with it.
let pointed;
let asking;
let isStale = false;

async function ask() {
  try {
    while (isStale) {
      isStale = false;
      const fields = { number: pointed.getAttribute(NUMBER), locale: localeOf(pointed) };
      const html = await (await post("/element", fields)).text();
      if (pointed) details.innerHTML = html;
    }
  } catch (error) {
    notify(error.message, "error");
  }
  asking = null;
}

const localeOf = (element) => element.ownerDocument.defaultView.frameElement.dataset.locale;
const isShown = (element) => element?.isConnected && element.ownerDocument.defaultView;

function point(element, options) {
  pointed = element;
  outline([element.getAttribute(NUMBER)], localeOf(element), options);
  isStale = true;
  asking ??= ask();
}

/** After the view has changed. In the other tabs, the panel keeps what it last told. */
export function syncInspect() {
  const isPreview = Boolean(document.getElementById("frames"));
  if (!panel.hidden && isShown(pointed) && pointed.hasAttribute(NUMBER)) return point(pointed);
  [pointed, isStale] = [null, false];
  if (panel.hidden || isPreview || details.dataset.email !== location.pathname) {
    details.replaceChildren();
  }
  details.dataset.email = location.pathname;
}

/** Make a frame's document answer the pointer while Inspect is open. */
export function inspectIn(page) {
  const aimedAt = ({ target }) => (panel.hidden ? null : target.closest?.(numbered));
  page.addEventListener("mousemove", (event) => {
    const element = aimedAt(event);
    if (element && element !== pointed) point(element);
  });
  const open = async (event) => {
    const element = aimedAt(event);
    if (!element) return;
    event.preventDefault();
    event.stopPropagation();
    if (element !== pointed) point(element);
    await asking;
    document.getElementById(event.altKey ? "origin-in-editor" : "origin")?.click();
  };
  page.addEventListener("click", open, true);
}

panel.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-step]")?.dataset.step;
  const page = isShown(pointed) ? pointed.ownerDocument : loadedFrames()[0]?.contentDocument;
  if (!step || !page) return;
  // Emails nest many tables, so the steps stop only at what has words or a picture of its own.
  const hasContent = (element) =>
    element.matches("img, a, hr") ||
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const stops = [...page.querySelectorAll(numbered)].filter(
    (element) => element === pointed || (hasContent(element) && element.checkVisibility()),
  );
  const at = stops.indexOf(pointed);
  const choices = { previous: stops[at - 1], next: stops[at + 1] };
  const element = step === "parent" ? pointed?.parentElement.closest(numbered) : choices[step];
  if (element) point(element, { reveal: true });
});
