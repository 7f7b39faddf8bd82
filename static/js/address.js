// The URL, which holds the whole view.
import { editsOf } from "./panels/edits.js";

const PREFIX = "/preview";
// These belong to one email. The rest of the view goes along to the next.
const PARTICULAR = ["fixture", "file", "line"];

export const currentAddress = () => location.pathname + location.search;

export const emailAt = ({ pathname }) => decodeURIComponent(pathname.slice(PREFIX.length + 1));

export const pathOf = (email) => `${PREFIX}/${email.split("/").map(encodeURIComponent).join("/")}`;

/** What every request about the open view carries. */
export const unsaved = () => ({ edits: JSON.stringify(editsOf(emailAt(location))) });

/** The route of `action`, such as "/send", for the open view. */
export const routeTo = (action) => action + currentAddress().slice(PREFIX.length);

export const isView = (url) => url.origin === location.origin && url.pathname.startsWith(PREFIX);

/** With `inPlace`, for a small step, Back does not return to the view before. */
export function navigate(url, { inPlace = false } = {}) {
  if (String(url) !== location.href) history[inPlace ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new Event("navigated"));
}

/** The open view with some parameters changed. Null removes one. */
export function changed(parameters) {
  const url = new URL(currentAddress(), location.origin);
  for (const [name, value] of Object.entries(parameters)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url;
}

/**
 * Where `link` leads from the open view. It was written for the view at `base`, which a quick hand
 * has left by now, so only what it changes counts.
 */
export function followed(link, base) {
  const [from, to] = [new URL(base, link), new URL(link)].map((url) => url.searchParams);
  const names = [...from.keys(), ...to.keys()].filter((name) => from.get(name) !== to.get(name));
  return changed(Object.fromEntries(names.map((name) => [name, to.get(name)])));
}

/** The open view of another email, at the fixture that has its latest unsaved edit. */
export function sameViewOf(pathname) {
  const url = changed(Object.fromEntries(PARTICULAR.map((name) => [name, null])));
  url.pathname = pathname;
  // A locale that no email has was mistyped, and does not go along.
  const language = CSS.escape(url.searchParams.get("locale")?.toLowerCase().split(/[-_]/)[0] ?? "");
  const speakers = `.email:is([data-locales~="${language}"], [data-locales*="${language}-"])`;
  if (!document.querySelector(speakers)) url.searchParams.delete("locale");
  const edit = editsOf(emailAt(url)).at(-1);
  if (edit) url.searchParams.set("fixture", edit.file);
  return url;
}

addEventListener("popstate", () => dispatchEvent(new Event("navigated")));
