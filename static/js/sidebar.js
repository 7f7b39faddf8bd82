// The tree of emails: searching it, marking the open one, and stepping through it.
import { emailAt, navigate, sameViewOf } from "./address.js";

const tree = document.getElementById("tree");
const search = document.getElementById("search");
let marked;

const matching = () => [...tree.querySelectorAll(".email:not([hidden])")];
const openEmail = () => document.getElementById(`email:${emailAt(location)}`);

export function syncSidebar() {
  if (search.value) filter();
  const link = openEmail();
  marked?.removeAttribute("aria-current");
  link?.setAttribute("aria-current", "page");
  if (link && link !== marked) {
    for (let at = link; (at = at.parentElement.closest("details")); ) at.open = true;
    link.scrollIntoView({ block: "nearest" });
  }
  marked = link;
}

/** Open the email that is `offset` places from the open one. */
export function step(offset) {
  const links = matching();
  const link = links[links.indexOf(openEmail()) + offset];
  if (link) navigate(sameViewOf(link.pathname));
}

/** A locale finds the emails that have it, and one or two letters find only a word's start. */
function testFor(word, links) {
  const text = (link) => link.dataset.search.toLowerCase();
  const wordsOf = (link) => text(link).split(/[^\p{L}\p{N}]+/u);
  const tag = word.replace("_", "-");
  const hasLocale = ({ dataset }) =>
    dataset.locales.toLowerCase().split(" ").some((each) => `${each}-`.startsWith(`${tag}-`));
  if (links.some(hasLocale)) return (link) => hasLocale(link) || wordsOf(link).includes(word);
  if (/^[a-z]{1,2}$/.test(word)) return (link) => wordsOf(link).some((w) => w.startsWith(word));
  return (link) => text(link).includes(word);
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const links = [...tree.querySelectorAll(".email")];
  const tests = words.filter(Boolean).map((word) => testFor(word, links));
  for (const link of links) link.hidden = !tests.every((test) => test(link));
  for (const folder of tree.querySelectorAll("details")) {
    folder.hidden = !folder.querySelector(".email:not([hidden])");
    folder.open ||= Boolean(search.value);
  }
  document.getElementById("no-match").hidden = !search.value || matching().length > 0;
}

// In a narrow window the tree lies over the email.
tree.addEventListener("click", ({ target }) => {
  if (target.closest("a")) document.getElementById("sidebar").togglePopover(false);
});
search.addEventListener("input", filter);
search.addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing) matching()[0]?.click();
  if (key === "Enter" || (key === "Escape" && !search.value)) search.blur();
});
