"""The routes that do things: save a fixture, send a test, hand over a file."""

import io
from pathlib import PurePosixPath

from flask import Blueprint, Response, render_template, request, send_file
from flask.typing import ResponseReturnValue
from htmx_flask import make_response

from renderers import MissingExtraError, RenderedEmail, TemplateError
from studio.web.contexts import SaveError, create_fixture, digest_of, overwrite_fixture, read_sample
from studio.web.preview import Preview, opening_locale
from studio.web.services import current_studio, edited_context, requested_preview
from studio.web.view import DESKTOP, PHONE, View

actions = Blueprint("actions", __name__)


class ActionError(Exception):
    """An action failed. The message is shown to the user."""


@actions.errorhandler(ActionError)
@actions.errorhandler(SaveError)
@actions.errorhandler(TemplateError)
@actions.errorhandler(MissingExtraError)
def refuse(error: Exception) -> ResponseReturnValue:
    return render_template("outcome.html", problem=str(error)), 422


@actions.post("/save/<path:name>")
def save(name: str) -> Response:
    """Write the editor's text to its fixture or, given a label, to a new one."""
    workspace, view = current_studio().workspace, View.from_query(name, request.args)
    if not workspace.root.is_dir():
        raise SaveError("A bundle cannot hold fixtures. Open the folder that it was made from.")
    renderer = workspace.renderer()
    sample = read_sample(renderer, name, opening_locale(renderer, name, view.locale), view.fixture)
    edited = edited_context()
    text = sample.text if edited is None else edited
    fixture = sample.fixture
    try:
        if fixture and sample.has_own_file and "label" not in request.form:
            overwrite_fixture(workspace, sample, text, request.form.get("base", sample.digest))
        else:
            label = request.form.get("label", "default").strip()
            fixture = create_fixture(workspace, name, label, sample, text)
    except OSError as error:
        raise SaveError(f"The fixture could not be written: {error.strerror}.") from error
    saved = {"fixture": fixture.name, "file": fixture.file, "digest": digest_of(text)}
    response: Response = make_response("", trigger={"fixture-saved": saved})
    return response


@actions.post("/send/<path:name>")
def send(name: str) -> str:
    from studio.mail import MailError, send_test

    options = current_studio().options
    try:
        sent = send_test(
            _fresh(requested_preview(name)),
            request.form.get("to", ""),
            smtp=options.smtp,
            mailpit_url=options.mailpit_url,
        )
    except MailError as error:
        raise ActionError(error) from error
    return render_template("outcome.html", sent=sent)


@actions.post("/eml/<path:name>")
def eml(name: str) -> Response:
    from studio.mail import MailError, preview_eml

    try:
        message = preview_eml(_fresh(requested_preview(name)))
    except MailError as error:
        raise ActionError(error) from error
    return _download(message, f"{PurePosixPath(name).name}.eml", "message/rfc822")


@actions.post("/screenshots/<path:name>")
def screenshots(name: str) -> Response:
    """A zip of PNGs to download, so that the template folder stays clean."""
    from zipfile import ZipFile

    from studio.check.browser import SCHEMES, BrowserError, open_browser
    from studio.web.screenshots import file_stem, take_screenshots

    preview = requested_preview(name)
    email, view = _fresh(preview), preview.view
    fixture = preview.sample.fixture if view.fixture and preview.sample else None
    stem = file_stem(
        PurePosixPath(name).name, view.locale and preview.locale, fixture.name if fixture else None
    )
    widths = (PHONE, DESKTOP, view.width or DESKTOP)
    archive = io.BytesIO()
    try:
        with open_browser() as browser, ZipFile(archive, "w") as zipped:
            for file, png in take_screenshots(browser, email, stem, widths, SCHEMES):
                zipped.writestr(file, png)
    except BrowserError as error:
        raise ActionError(error) from error
    return _download(archive.getvalue(), f"{stem}-screenshots.zip", "application/zip")


def _fresh(preview: Preview) -> RenderedEmail:
    """The email as the files are now. The last good render is never sent or saved."""
    if preview.error or preview.email is None:
        raise ActionError(f"The email does not render. {preview.error}")
    return preview.email


def _download(content: bytes, name: str, media_type: str) -> Response:
    return send_file(io.BytesIO(content), media_type, as_attachment=True, download_name=name)
