// The frames that hold emails: patching them in place, and following their links.
import { copyAttributes, morph } from "./morph.js";

const shown = new WeakMap();

/** Show the document of `fresh` in `frame`, without a reload if that can be. */
export function patchFrame(frame, fresh) {
  const html = fresh.srcdoc;
  if (html === (shown.get(frame) ?? frame.srcdoc)) return;
  const page = frame.contentDocument;
  const parsed = new DOMParser().parseFromString(html, "text/html");
  if (isParsed(page) && page.compatMode === parsed.compatMode) {
    copyAttributes(page.documentElement, parsed.documentElement);
    morph(page.documentElement, parsed.documentElement);
    shown.set(frame, html);
  } else {
    // A new element, since giving this one a new document would add to the browser's history.
    frame.replaceWith(fresh);
  }
}

export const loadedFrames = () =>
  [...document.querySelectorAll("iframe")].filter((frame) => isParsed(frame.contentDocument));

/** Calls `listener` with the document of each frame that is loaded, now or later. */
export function onFrameLoad(listener) {
  const loaded = (frame) => loadedFrames().includes(frame) && listener(frame.contentDocument);
  document.addEventListener("load", ({ target }) => loaded(target), true);
  loadedFrames().forEach(loaded);
}

/** As in an inbox: a link opens elsewhere whatever its target, and one to `#part` scrolls there. */
export function followLink(event) {
  const link = event.target.closest("a[href], area[href]");
  if (!link) return;
  const href = link.getAttribute("href");
  if (href.startsWith("#")) {
    event.preventDefault();
    const name = CSS.escape(href.slice(1));
    const part = link.ownerDocument.querySelector(`[id="${name}"], a[name="${name}"]`);
    part?.scrollIntoView();
  } else if (link.hasAttribute("target")) {
    link.setAttribute("target", "_blank");
  }
}

function isParsed(page) {
  return page?.URL === "about:srcdoc" && page.readyState !== "loading";
}
