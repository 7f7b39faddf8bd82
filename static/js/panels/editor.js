// The context editor: typing, discarding and saving.
import { changed, emailAt, navigate } from "../address.js";
import { editOf, storeEdit } from "./edits.js";
import { inTurn, notify, once, outcome, post } from "../toasts.js";

const TOKEN = new RegExp(
  [
    String.raw`(?<c>(?<=^|\s)#.*)`,
    String.raw`(?<nt>"(?:[^"\\\n]|\\.)*"(?=:)|(?<=^[ -]*)\w[\w-]*(?=:(?:\s|$)))`,
    String.raw`(?<s>"(?:[^"\\\n]|\\.)*")`,
    String.raw`(?<m>(?<=[,\[] *|": *|[:-] +)(?:-?\d+(?:\.\d+)?|true|false|null)(?= *(?:[,\]}]|$)))`,
  ].join("|"),
  "gm",
);
const MAX_COLOURED = 50_000;

const panel = document.getElementById("context");
const input = panel.querySelector("textarea");
const backdrop = panel.querySelector("pre");
const saveAs = document.getElementById("save-as");

// What the editor shows, which lags behind the URL while the next email is on its way.
const shown = () => ({ email: panel.closest("[data-name]").dataset.name, ...panel.dataset });

/** Show the edit, or else the fixture as the server last gave it. */
export function syncEditor() {
  const { email, file, saved, readOnly } = shown();
  // An edited draft is not made again, so there is nothing to compare it with.
  if (saved && editOf(email, file)?.text === saved) storeEdit(email, file, null);
  const edit = editOf(email, file);
  const text = edit?.text ?? saved ?? "";
  if (input.value !== text) input.value = text;
  input.disabled = !edit && saved === undefined;
  input.readOnly = readOnly !== undefined;
  paint(Boolean(edit));
}

/** Render again, staying with `fixture` whatever is added on disk. */
function showFixture(email, fixture) {
  if (email === emailAt(location)) navigate(changed({ fixture }), { inPlace: true });
}

const fixtureInAddress = () => new URLSearchParams(location.search).get("fixture");

input.addEventListener("input", () => {
  const { email, file, sample, digest } = shown();
  const base = editOf(email, file)?.base ?? digest;
  storeEdit(email, file, { name: sample, file, text: input.value, base });
  paint(true);
  input.scrollTo(0, 0); // A paste scrolls it, before the copy has grown to make room.
  showFixture(email, [sample, file].includes(fixtureInAddress()) ? fixtureInAddress() : sample);
});

document.getElementById("discard").addEventListener("click", () => {
  const { email, file, saved } = shown();
  const edit = editOf(email, file);
  storeEdit(email, file, null);
  syncEditor();
  showFixture(email, saved === undefined || "draft" in panel.dataset ? null : fixtureInAddress());
  notify("The edit was discarded.", "", () => {
    storeEdit(email, file, edit);
    syncEditor();
    showFixture(email, file);
  });
});

async function save(fields) {
  const email = emailAt(location);
  const { fixture, file, source, digest } = await (await post("/save", fields)).json();
  const edit = editOf(email, source);
  // What was typed during the save stays an edit, of the file that was written.
  storeEdit(email, source, null);
  if (edit) storeEdit(email, file, { ...edit, name: fixture, file, base: digest });
  if (panel.dataset.file === file) panel.dataset.digest = digest;
  saveAs.close();
  notify(`Saved ${file}`);
  showFixture(email, file === source ? fixtureInAddress() : fixture);
}

document.getElementById("save").addEventListener("click", ({ currentTarget }) => {
  const { email, file } = shown();
  const isWaiting = currentTarget.ariaBusy;
  // A save that waited for another has work to do only if more was typed meanwhile.
  inTurn(currentTarget, () => (!isWaiting || (email === emailAt(location) && editOf(email, file))) && save());
});
saveAs.addEventListener("submit", (event) => {
  event.preventDefault();
  const report = (message) => saveAs.querySelector(".result").replaceChildren(outcome(message, "error"));
  once(event.submitter, () => save({ label: event.target.elements.label.value }), report);
});
saveAs.addEventListener("close", () => saveAs.querySelector(".result").replaceChildren());

function paint(isEdited) {
  document.body.classList.toggle("edited", isEdited);
  const text = `${input.value}\n`;
  if (backdrop.textContent === text) return;
  const coloured = document.createDocumentFragment();
  let end = 0;
  for (const match of text.length < MAX_COLOURED ? text.matchAll(TOKEN) : []) {
    const span = document.createElement("span");
    span.className = Object.keys(match.groups).find((kind) => match.groups[kind]);
    span.textContent = match[0];
    coloured.append(text.slice(end, match.index), span);
    end = match.index + match[0].length;
  }
  backdrop.replaceChildren(coloured, text.slice(end));
}

input.addEventListener("keydown", (event) => {
  if (event.key === "Escape") input.blur();
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const line = input.value.slice(0, input.selectionStart).split("\n").at(-1);
  const indent = line.match(/^ */)[0] + (/[:[{]$/.test(line) ? "  " : "");
  // The only way to insert text that keeps it in the undo history.
  document.execCommand("insertText", false, `\n${indent}`);
});
