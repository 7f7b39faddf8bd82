// The page of an email. It asks the server for the view again when the URL, the context or a file
// changes, and patches in what differs.
import "./actions.js";
import { changed, emailAt, followed, isView, navigate, routeTo, sameViewOf, unsaved } from "./address.js";
import { syncEditor } from "./panels/editor.js";
import { editsOf } from "./panels/edits.js";
import { markFrames, syncFindings } from "./panels/findings.js";
import { followLink, onFrameLoad, patchFrame } from "./frames.js";
import { inspectIn, syncInspect } from "./panels/inspect.js";
import { followRenames } from "./panels/renames.js";
import { handleKey } from "./keyboard.js";
import { subscribe } from "./live.js";
import { copyAttributes, morph } from "./morph.js";
import { clearError, notify, unexpected } from "./toasts.js";
import { rememberScroll, restoreScroll } from "./scrolling.js";
import "./sending.js";
import { syncSidebar } from "./sidebar.js";
import { fitFrames } from "./sizing.js";
import { syncSource } from "./source.js";
import "./theme.js";

const byId = (id) => document.getElementById(id);
const [view, tree] = [byId("view"), byId("tree")];
const refresh = (element) => element.dispatchEvent(new Event("refresh"));
let revisions;

function patch(old, fresh) {
  if (old.localName === "iframe") {
    patchFrame(old, fresh);
  } else if (old.matches("details, dialog")) {
    copyAttributes(old, fresh, ["open"]);
    morph(old, fresh, patch);
  } else {
    return old.hasAttribute("data-keep") || old.ariaBusy === "true";
  }
  return true;
}

function viewShown() {
  document.title = `${view.firstElementChild.dataset.name} · mailstudio`;
  syncEditor();
  fitFrames();
  restoreScroll();
  syncInspect();
  markFrames();
  const moved = syncSource();
  if (moved) navigate(moved, { inPlace: true });
  for (const name of ["locale", "client"]) {
    if (byId(`bad-${name}`)) history.replaceState(null, "", changed({ [name]: null }));
  }
  if (!byId("removed-panel").hidden) refresh(byId("removed"));
  refresh(byId("findings"));
}

/** Ask again for whatever is older than the server's news. A hidden tab waits until it is seen. */
function catchUp() {
  if (!revisions || document.hidden) return;
  if (view.firstElementChild.dataset.revision !== revisions.files) refresh(view);
  if (tree.firstElementChild?.dataset.revision !== revisions.emails) refresh(tree);
}

htmx.defineExtension("morph", {
  handleSwap(style, target, fragment) {
    if (style !== "morph") return false;
    if (target === view) rememberScroll();
    morph(target, fragment, patch);
    if (target === view) viewShown();
    if (target === tree) followRenames(tree);
    if (target === tree) syncSidebar();
    if (target.id === "findings") syncFindings();
    return [];
  },
});

// Every request but the tree's is about the open view, with its unsaved context.
addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt === tree) return;
  detail.path = routeTo(detail.path);
  Object.assign(detail.parameters, unsaved());
});
addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isOutdated = detail.target === view && detail.requestConfig.path !== routeTo("/view");
  if (isOutdated) detail.shouldSwap = false;
});
addEventListener("htmx:responseError", ({ detail }) => notify(unexpected(detail.xhr), "error"));

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not(.skip)");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || opensElsewhere || !isView(link)) return;
  event.preventDefault();
  const base = link.closest("[data-url]")?.dataset.url;
  navigate(base ? followed(link.href, base) : sameViewOf(link.pathname));
});
addEventListener("navigated", () => {
  refresh(view);
  syncSidebar();
});
addEventListener("keydown", handleKey);
document.addEventListener("visibilitychange", catchUp);
onFrameLoad((page) => {
  rememberScroll();
  restoreScroll();
  page.addEventListener("keydown", handleKey);
  page.addEventListener("click", followLink);
  inspectIn(page);
  syncFindings();
});

htmx.process(document.body);
viewShown();
if (editsOf(emailAt(location)).length) refresh(view);
subscribe((news) => {
  if (news && revisions === null) clearError();
  revisions = news;
  byId("connection").textContent = news ? "Live" : "Reconnecting…";
  byId("connection").classList.toggle("lost", !news);
  catchUp();
});
