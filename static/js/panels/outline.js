// Outlining elements in the preview, by the numbers that the server has put on them.
import { loadedFrames } from "../frames.js";

export const NUMBER = "data-mailstudio";
const MARK = "data-mailstudio-outlined";
const STYLE = `[${MARK}] {
  outline: 2px solid #625bf0 !important;
  outline-offset: -1px !important;
  box-shadow: inset 0 0 0 9999px #625bf01f !important;
}`;

/** Outline these elements, and no others, in each frame that shows `locale`. */
export function outline(numbers, locale, { reveal = false } = {}) {
  for (const frame of loadedFrames()) {
    const page = frame.contentDocument;
    for (const element of page.querySelectorAll(`[${MARK}]`)) element.removeAttribute(MARK);
    if (frame.dataset.locale !== locale || !numbers.length) continue;
    if (!page.adoptedStyleSheets.length) {
      // Not a <style> element, which would count among the email's own children.
      const sheet = new frame.contentWindow.CSSStyleSheet();
      sheet.replaceSync(STYLE);
      page.adoptedStyleSheets = [sheet];
    }
    const elements = page.querySelectorAll(numbers.map((each) => `[${NUMBER}="${each}"]`).join());
    for (const element of elements) element.setAttribute(MARK, "");
    if (reveal) elements[0]?.scrollIntoView({ block: "nearest", behavior: "instant" });
  }
}
