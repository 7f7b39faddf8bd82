"""The routes that do things: save a fixture, send a test, hand over a file."""

import io
from pathlib import PurePosixPath

from flask import Blueprint, Response, jsonify, render_template, request, send_file
from flask.typing import ResponseReturnValue

from renderers import MissingExtraError, TemplateError
from renderers.inspection import DEFAULT
from studio.web.preview.fixtures import (
    ActionError,
    create_fixture,
    create_for_condition,
    digest_of,
    overwrite_fixture,
    read_sample,
)
from studio.web.preview.rendering import detached
from studio.web.services import current_studio, requested_preview, unsaved_edits
from studio.web.view import DESKTOP, PHONE, View

actions = Blueprint("actions", __name__)


@actions.errorhandler(ActionError)
@actions.errorhandler(TemplateError)
@actions.errorhandler(MissingExtraError)
def refuse(error: Exception) -> ResponseReturnValue:
    return Response(str(error), 422, mimetype="text/plain")


@actions.errorhandler(OSError)
def refuse_to_write(error: OSError) -> ResponseReturnValue:
    return refuse(ActionError(f"{error.filename or 'The file'} was not written: {error.strerror}."))


@actions.post("/save/<path:name>")
def save(name: str) -> Response:
    """Write the editor's text to its fixture or, given a label, to a new one."""
    workspace, view = current_studio().workspace, View.from_query(name, request.args)
    sample = read_sample(workspace.renderer(), view, unsaved_edits())
    fixture, label = sample.fixture, request.form.get("label")
    if sample.objects is not None:
        raise ActionError("This fixture is written in code. Change it there.")
    if sample.is_gone and label is None:
        raise ActionError(f"{sample.file} is no longer on disk. Save under a new name.")
    if fixture and sample.has_own_file and label is None:
        overwrite_fixture(workspace, sample)
    else:
        sample.parse()
        label, suffix = (
            DEFAULT if label is None else label.strip(),
            PurePosixPath(sample.file).suffix,
        )
        fixture = create_fixture(workspace, name, label, suffix, sample.text)
    return jsonify(
        fixture=fixture.name, file=fixture.file, source=sample.file, digest=digest_of(sample.text)
    )


@actions.post("/branch/<path:name>")
def start_fixture(name: str) -> Response:
    """Write a new fixture that shows the branch which starts at the form's place."""
    workspace, index = current_studio().workspace, current_studio().index
    place = [request.form.get(key) for key in ("file", "line", "column")]
    for finding in index.check(name):
        branch = finding.branch
        if branch and [branch.file, str(branch.line), str(branch.column)] == place:
            break
    else:
        raise ActionError("That part has moved, or a fixture shows it now.")
    context = detached(index.checker().starting_fixture)(name, branch)
    if context is None:
        raise ActionError(
            f"The studio cannot work out values for {branch.condition}. "
            "Edit the context until it shows, and then choose Save as."
        )
    fixture = create_for_condition(workspace, name, branch.condition, context)
    return jsonify(fixture=fixture.name, file=fixture.file, locale=finding.locale)


@actions.post("/write-down/<path:name>")
def write_down(name: str) -> Response:
    """Add what the studio has guessed to the config."""
    workspace = current_studio().workspace
    if not (guesses := workspace.opened().guesses):
        raise ActionError("The config has these settings already.")
    return jsonify(file=workspace.project.write_down(guesses).name)


@actions.post("/send-warnings/<path:name>")
def send_warnings(name: str) -> str:
    """How a test would differ from what the preview suggests."""
    from studio.mail import dead_urls

    preview = requested_preview(name)
    warnings = {
        "It will have stand-ins for": preview.stand_ins,
        "It will go without what failed to load": current_studio().workspace.opened().problems,
        "These will be dead in an inbox": dead_urls(preview.current_email()),
    }
    return render_template("dialogs/send_warnings.html", warnings=warnings)


@actions.post("/send/<path:name>")
def send(name: str) -> str:
    from studio.mail import About, DeliveryError, MailError, send_test

    options, preview = current_studio().options, requested_preview(name)
    try:
        sent = send_test(
            preview.current_email(),
            request.form.get("to", ""),
            sender=request.form.get("from", "").strip() or None,
            transport=options.transports,
            mailpit_url=options.mailpit_url,
        )
    except MailError as error:
        if isinstance(error, DeliveryError) and error.about is About.SENDER:
            raise ActionError(f"{error} Give an address that it accepts under From.") from error
        raise ActionError(error) from error
    return render_template("dialogs/send_result.html", sent=sent, preview=preview)


@actions.post("/eml/<path:name>")
def eml(name: str) -> Response:
    from studio.mail import MailError, preview_eml

    preview = requested_preview(name)
    try:
        message = preview_eml(preview.current_email())
    except MailError as error:
        raise ActionError(error) from error
    return _download(message, f"{preview.file_stem}.eml", "message/rfc822")


@actions.post("/screenshots/<path:name>")
def screenshots(name: str) -> Response:
    """A zip of PNGs to download, so that the template folder stays clean."""
    from zipfile import ZipFile

    from studio.check.browser.chromium import BrowserError, open_browser
    from studio.web.preview.screenshots import take_screenshots

    studio, preview = current_studio(), requested_preview(name)
    view = preview.view
    previews = studio.previews.in_all_locales(preview) if view.compare == "locales" else []
    widths, schemes = (PHONE, DESKTOP, view.width or DESKTOP), ("light", "dark", view.scheme)
    archive = io.BytesIO()
    try:
        with open_browser() as browser, ZipFile(archive, "w") as zipped:
            for each in [each for each in previews if not each.error] or [preview]:
                for file, png in take_screenshots(browser, each, widths, schemes):
                    zipped.writestr(file.replace("/", "-"), png)
    except BrowserError as error:
        raise ActionError(error) from error
    file = f"{preview.file_stem}-screenshots.zip"
    return _download(archive.getvalue(), file, "application/zip")


def _download(content: bytes, name: str, media_type: str) -> Response:
    return send_file(io.BytesIO(content), media_type, True, name.replace("/", "-"))
