// The marked line of the source tab: scrolling to it, and following it when the file is edited.
import { changed } from "./address.js";

const code = () => document.querySelector("#reader > .code");
const linesOf = (element) => [...element.querySelectorAll("[data-line]")];
let revealed;
// The file and its lines, as they were when the marked line was last shown.
let before;

/** Where line `index` of `old` is in `fresh`. */
function moved(index, old, fresh) {
  const firstChange = old.findIndex((line, at) => line !== fresh[at]);
  if (firstChange < 0 || index < firstChange) return index;
  const shifted = index + fresh.length - old.length;
  const isRestSame = old.slice(index + 1).every((line, at) => line === fresh[shifted + 1 + at]);
  if (isRestSame && fresh[shifted] === old[index]) return shifted;
  const alike = fresh.flatMap((line, at) => (line === old[index] ? [at] : []));
  return alike.sort((a, b) => Math.abs(a - index) - Math.abs(b - index))[0] ?? (isRestSame ? shifted : index);
}

/** After the view has changed. Returns the URL of the marked line, if that has moved. */
export function syncSource() {
  const marked = code()?.querySelector(".marked");
  const place = marked && `${code().id}:${marked.dataset.line}`;
  const old = place && before?.place === place && before.lines;
  before = marked && { place, lines: linesOf(code()).map((line) => line.textContent) };
  if (old && new URLSearchParams(location.search).get("line") === marked.dataset.line) {
    const line = Math.max(moved(marked.dataset.line - 1, old, before.lines), 0) + 1;
    if (String(line) !== marked.dataset.line) return changed({ line });
  }
  if (place && place !== revealed) marked.scrollIntoView({ block: "center" });
  revealed = place;
}

// A second click on a link leads to its line again, however far the user has scrolled since.
addEventListener("click", ({ target }) => {
  if (target.closest("a.path")) revealed = before = null;
});
