"""What the open tab shows."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from renderers import RenderedEmail, TemplateError
from renderers.config import CONFIG_FILE
from renderers.inspection import Branch
from studio.check import Finding
from studio.display.document import Display
from studio.display.images import image_type, is_visible
from studio.web.preview.files import image_url
from studio.web.preview.highlighting import highlight, lexer_for, shade
from studio.web.preview.rendering import Preview, counterpart
from studio.web.services import Studio
from studio.web.view import CLIENT_WIDTH, DESKTOP, PHONE

_LONG_BASE64 = re.compile(r"((?:^[A-Za-z0-9+/]{76}\n){3})((?:[A-Za-z0-9+/]{76}\n){4,}+)", re.M)


@dataclass(frozen=True, slots=True)
class Frame:
    """One iframe of the preview tab."""

    #: Tells the frames of one page apart.
    label: str
    preview: Preview
    width: int | None
    display: Display


@dataclass(frozen=True, slots=True)
class TabContent:
    """The content of the middle of the page: frames, or lines of code."""

    frames: list[Frame] = field(default_factory=list)
    #: For the tabs that show code: its highlighted lines.
    lines: list[Markup] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    file: str | None = None
    #: Set in place of `lines` when `file` is an image.
    image_url: str | None = None
    #: The parts of `file` that no fixture shows.
    unseen: list[Branch] = field(default_factory=list)
    #: The file that takes the place of `file` in each locale.
    counterparts: dict[str, str | None] = field(default_factory=dict)
    #: Why there is nothing to show.
    notice: str | None = None


def tab_content(studio: Studio, preview: Preview, site: str) -> TabContent:
    email, tab = preview.email, preview.view.tab
    if tab == "source":
        return _source(studio, preview)
    if tab == "preview":
        return TabContent(_frames(studio, preview, site))
    if email is None:
        return TabContent()
    match tab:
        case "text" if email.text.strip():
            return TabContent(lines=highlight(email.text, "text"))
        case "html" if email.html is not None:
            return TabContent(lines=highlight(email.html, "html"))
        case "raw":
            return _raw(email)
    return TabContent(notice=f"This email {'has no text' if tab == 'text' else 'is text only'}.")


def _frames(studio: Studio, preview: Preview, site: str) -> list[Frame]:
    view, images = preview.view, studio.workspace.local_images()

    def frame(label: str, shown: Preview, width: int | None) -> Frame:
        display = replace(
            shown.display(images),
            address=lambda file, data: site.removesuffix("/") + image_url(file, data),
            numbered=view.panel in ("inspect", "findings"),
        )
        return Frame(label, shown, width, display)

    several = studio.previews.side_by_side(preview)
    if view.compare == "locales":
        # Outlook for Windows has no phone layout, so a narrow frame would only cut the email off.
        width = view.width or (CLIENT_WIDTH if any(c.is_word for c in view.clients) else PHONE)
        return [frame(each.view.locale or "", each, width) for each in several]
    if preview.email is None:
        return []
    if view.compare == "clients":
        width = view.width or CLIENT_WIDTH
        return [frame(each.view.clients[0].title, each, width) for each in several]
    if view.compare == "devices":
        return [frame("Desktop", preview, DESKTOP), frame("Phone", preview, PHONE)]
    return [frame("Email", preview, view.width)]


def _source(studio: Studio, preview: Preview) -> TabContent:
    reader, local_name = studio.workspace.reader(), studio.workspace.local_name
    wanted = preview.view.file and local_name(preview.view.file)
    files = studio.previews.files(preview)
    if wanted and wanted not in files and _may_show(studio, preview, wanted):
        files.append(wanted)
    # Compiled catalogues cannot be read, and what a package brings comes after the project's own.
    files = [file for file in files if is_visible(reader, file) and not file.endswith(".mo")]
    files[1:] = sorted(files[1:], key=lambda file: not studio.workspace.project.owns(file))
    if wanted and wanted not in files:
        return TabContent(
            files=files,
            notice=f"The studio shows only this email's files in the folder, not `{wanted}`.",
        )
    if not files:
        return TabContent()
    content = TabContent(files=files, file=(file := wanted or files[0]))
    with suppress(TemplateError):
        renderer, name = studio.workspace.renderer(), preview.view.name
        for option in preview.locales if wanted else ():
            content.counterparts[option.locale] = counterpart(renderer, name, file, option.locale)
    try:
        if image_type(file):
            return replace(content, image_url=image_url(file, reader.data(file)))
        lines = highlight(reader.text(file), lexer_for(file, studio.workspace))
        branches = (finding.branch for finding in _findings(studio, preview))
        unseen = [branch for branch in branches if branch and branch.file == file]
        return replace(content, lines=shade(lines, unseen), unseen=unseen)
    except TemplateError as error:
        return replace(content, notice=str(error))


def _may_show(studio: Studio, preview: Preview, file: str) -> bool:
    """Whether a file that this render does not read still concerns the email."""
    known = [each.file for each in preview.fixtures] + [f for o in preview.locales for f in o.files]
    known += [finding.file for finding in _findings(studio, preview) if finding.file]
    return file in map(studio.workspace.local_name, known) or file.lower() == CONFIG_FILE


def _findings(studio: Studio, preview: Preview) -> list[Finding]:
    with suppress(TemplateError):
        return studio.index.check(preview.view.name)
    return []


def _raw(email: RenderedEmail) -> TabContent:
    from studio.mail import MailError, preview_eml

    try:
        message = preview_eml(email).decode(errors="replace").replace("\r\n", "\n")
    except MailError as error:
        return TabContent(notice=str(error))
    shortened = _LONG_BASE64.sub(
        lambda run: f"{run[1]}… {len(run[2]) // 77:,} more lines in the download\n", message
    )
    return TabContent(lines=highlight(shortened, "message"))
