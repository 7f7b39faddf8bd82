// Keeping the open view and the unsaved edits with an email whose files are renamed.
import { changed, emailAt, navigate, pathOf } from "../address.js";
import { notify } from "../toasts.js";
import { editedEmails, editsOf, storeEdit } from "./edits.js";

const baseName = (name) => name.split("/").at(-1);
let known = [];

function moveEdits(old, name) {
  const renamed = (file) => (file?.startsWith(old) ? name + file.slice(old.length) : file);
  for (const edit of editsOf(old)) {
    storeEdit(old, edit.file, null);
    storeEdit(name, renamed(edit.file), { ...edit, file: renamed(edit.file) });
  }
  if (old !== emailAt(location)) return;
  const url = changed({ fixture: renamed(new URLSearchParams(location.search).get("fixture")), file: null });
  url.pathname = pathOf(name);
  navigate(url, { inPlace: true });
  notify(`${old} is now ${name}`);
}

/** After the tree has been renewed. An edit whose email has simply gone keeps a row of its own. */
export function followRenames(tree) {
  const names = [...tree.querySelectorAll(".email")].map(emailAt);
  const [now, then] = [new Set(names), new Set(known)];
  const [gone, added] = [known.filter((name) => !now.has(name)), names.filter((name) => !then.has(name))];
  known = names;
  for (const old of gone) {
    const isOnly = gone.length === 1 && added.length === 1;
    const candidates = isOnly ? added : added.filter((name) => baseName(name) === baseName(old));
    if (candidates.length === 1) moveEdits(old, candidates[0]);
  }
  for (const name of editedEmails().filter((each) => !now.has(each))) {
    const row = document.getElementById("orphan").content.firstElementChild.cloneNode(true);
    Object.assign(row, { id: `email:${name}`, href: pathOf(name) });
    row.dataset.search = row.firstElementChild.textContent = name;
    tree.firstElementChild.prepend(row);
  }
}
