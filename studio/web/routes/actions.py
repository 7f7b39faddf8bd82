"""The routes that do things: save a fixture, send a test, hand over a file."""

import io
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import quote

from flask import Blueprint, Response, jsonify, render_template, request, send_file
from flask.typing import ResponseReturnValue

from renderers import MissingExtraError, TemplateError
from renderers.inspection import DEFAULT, parse_file_name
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
    if not sample.text.strip():
        raise ActionError("The editor is empty. Type {} for a fixture with no values, or discard.")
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
    from studio.check.coverage import is_shown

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
    renderer, current = workspace.renderer(), View.from_query(name, request.args).locale
    locales = dict.fromkeys((current or renderer.config.default_locale, *renderer.variants(name)))
    shows = (each for each in locales if detached(is_shown)(renderer, name, context, each, branch))
    tab = "text" if parse_file_name(branch.file).part == "text" else None
    return jsonify(fixture=fixture.name, file=fixture.file, locale=next(shows, None), tab=tab)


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
    return current_studio().sends.record(request.form.get("key", ""), lambda: _send(name))


@actions.post("/send-result/<path:name>")
def send_result(name: str) -> str:
    return current_studio().sends.wait_for(request.form.get("key", ""))


def _send(name: str) -> str:
    from studio.mail import About, DeliveryError, MailError, send_test

    options, preview = current_studio().options, requested_preview(name)
    email = preview.current_email()
    subject = email.subject or request.form.get("subject", "").strip() or name
    try:
        sent = send_test(
            replace(email, subject=subject),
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
    view, previews = preview.view, studio.previews.side_by_side(preview)
    working = [each for each in previews if not each.error] or [preview]
    widths, schemes = (PHONE, DESKTOP, view.width or DESKTOP), ("light", "dark", view.scheme)
    archive, images = io.BytesIO(), studio.workspace.local_images()
    try:
        with open_browser() as browser, ZipFile(archive, "w") as zipped:
            for each in working:
                for file, png in take_screenshots(browser, images, each, widths, schemes):
                    zipped.writestr(file.replace("/", "-"), png)
    except BrowserError as error:
        raise ActionError(error) from error
    file = f"{preview.file_stem}-screenshots.zip"
    response = _download(archive.getvalue(), file, "application/zip")
    skipped = (f"{each.view.locale} is left out: {each.error}" for each in previews if each.error)
    response.headers["Mailstudio-Warning"] = quote("\n".join(skipped)[:1000])
    return response


def _download(content: bytes, name: str, media_type: str) -> Response:
    return send_file(io.BytesIO(content), media_type, True, name.replace("/", "-"))
