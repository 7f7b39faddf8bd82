// How far each email and file is scrolled, through reloads and moments in which it is empty.
import { loadedFrames } from "./frames.js";

// By place: where the user scrolled to (`wanted`), and how far the content then let us (`reached`).
const positions = new Map();
const restored = new WeakSet();

function scrollers() {
  const email = document.querySelector("[data-name]").dataset.name;
  const frames = loadedFrames().map((frame) => [
    `${email} ${frame.title}`,
    frame.contentDocument.scrollingElement,
  ]);
  const code = [...document.querySelectorAll("#reader > .code")].map((each) => [each.id, each]);
  return [...frames, ...code].filter(([, scroller]) => scroller);
}

export function rememberScroll() {
  for (const [place, scroller] of scrollers()) {
    const hasMoved = scroller.scrollTop !== positions.get(place)?.reached;
    if (hasMoved && (restored.has(scroller) || !positions.has(place))) {
      positions.set(place, { wanted: scroller.scrollTop, reached: scroller.scrollTop });
    }
  }
}

export function restoreScroll() {
  for (const [place, scroller] of scrollers()) {
    restored.add(scroller);
    const position = positions.get(place);
    if (!position) continue;
    if (scroller.scrollTop !== position.wanted) {
      scroller.scrollTo({ top: position.wanted, behavior: "instant" });
    }
    position.reached = scroller.scrollTop;
  }
}
