// Unsaved edits, each kept under its email and its fixture's file for as long as the tab is open.

const PREFIX = "edits:";

/** An email's edits: each has its sample's `name` and `file`, its `text`, and the digest `base`. */
export const editsOf = (email) => JSON.parse(sessionStorage.getItem(PREFIX + email)) ?? [];

export const editOf = (email, file) => editsOf(email).find((edit) => edit.file === file);

export const editedEmails = () =>
  Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));

/** Null forgets the edit of `file`. The latest edit comes last. */
export function storeEdit(email, file, edit) {
  const edits = editsOf(email).filter((each) => each.file !== file).concat(edit ?? []);
  if (edits.length) sessionStorage.setItem(PREFIX + email, JSON.stringify(edits));
  else sessionStorage.removeItem(PREFIX + email);
}

addEventListener("beforeunload", (event) => {
  if (editedEmails().length) event.preventDefault();
});
