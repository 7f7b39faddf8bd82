"""What the open tab shows."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from renderers import RenderedEmail, Renderer, TemplateError
from renderers.inspection import IMAGE_TYPES
from studio.web.detached import detached
from studio.web.files import image_version, is_visible
from studio.web.frames import Frame, frame_document
from studio.web.highlighting import highlight, lexer_for
from studio.web.preview import LocaleOption, Preview, Previewer
from studio.web.view import DESKTOP, PHONE
from studio.web.workspace import Workspace

_LONG_BASE64 = re.compile(r"((?:^[A-Za-z0-9+/]{76}\n){3})((?:[A-Za-z0-9+/]{76}\n){4,}+)", re.M)


@dataclass(frozen=True, slots=True)
class Stage:
    """The content of the middle of the page: frames, or lines of code."""

    frames: list[Frame] = field(default_factory=list)
    #: For the tabs that show code: its highlighted lines.
    lines: list[Markup] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    file: str | None = None
    #: Set in place of `lines` when `file` is an image.
    image_version: str | None = None
    #: Why there is nothing to show.
    notice: str | None = None


def build_stage(workspace: Workspace, previewer: Previewer, preview: Preview, site: str) -> Stage:
    email, tab = preview.email, preview.view.tab
    if tab == "source":
        return _source(workspace, previewer.files(preview), preview)
    if email is None:
        return Stage()
    match tab:
        case "text" if email.text.strip():
            return Stage(lines=highlight(email.text, "text"))
        case "html" if email.html is not None:
            return Stage(lines=highlight(email.html, "html"))
        case "text" | "html":
            return Stage(notice=f"This email {'has no text' if tab == 'text' else 'is text only'}.")
        case "raw":
            return _raw(email)
    renderer = None
    with suppress(TemplateError):
        renderer = workspace.renderer()
    if preview.view.compare == "locales":
        return Stage([_in_locale(o, preview, renderer, site) for o in preview.locales])
    document = frame_document(renderer, email, preview.view, site)
    if preview.view.compare == "devices":
        return Stage([Frame("Desktop", document, DESKTOP), Frame("Phone", document, PHONE)])
    return Stage([Frame("Email", document, preview.view.width)])


def _in_locale(
    option: LocaleOption, preview: Preview, renderer: Renderer | None, site: str
) -> Frame:
    view = preview.view
    frame = Frame(option.locale, "", view.width or PHONE, fallback=option.fallback)
    try:
        if renderer and preview.context is not None:
            email = detached(renderer.render)(view.name, preview.context, option.locale)
            document = frame_document(renderer, email, view, site)
            return replace(frame, document=document, note=email.subject)
    except TemplateError as error:
        return replace(frame, error=str(error))
    return replace(frame, error=str(preview.error))


def _source(workspace: Workspace, files: list[str], preview: Preview) -> Stage:
    reader, wanted = workspace.reader(), preview.view.file
    files = [file for file in files if is_visible(reader, file)]
    if not files:
        return Stage()
    stage = Stage(files=files, file=(file := wanted if wanted in files else files[0]))
    try:
        if file.rpartition(".")[2].lower() in IMAGE_TYPES:
            return replace(stage, image_version=image_version(reader, file))
        return replace(stage, lines=highlight(reader.text(file), lexer_for(file, workspace)))
    except TemplateError as error:
        return replace(stage, notice=str(error))


def _raw(email: RenderedEmail) -> Stage:
    from studio.mail import MailError, preview_eml

    try:
        message = preview_eml(email).decode(errors="replace").replace("\r\n", "\n")
    except MailError as error:
        return Stage(notice=str(error))
    shortened = _LONG_BASE64.sub(
        lambda run: f"{run[1]}… {len(run[2]) // 77:,} more lines in the download\n", message
    )
    return Stage(lines=highlight(shortened, "message"))
