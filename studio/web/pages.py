"""The routes that show things."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from htmx_flask import make_response

from renderers import TemplateError
from studio.web.detached import detached
from studio.web.files import image_type, is_visible
from studio.web.preview import Preview
from studio.web.services import current_studio, requested_preview, unsaved_edits
from studio.web.stage import build_stage
from studio.web.survey import Badge
from studio.web.tree import build_tree
from studio.web.view import View

pages = Blueprint("pages", __name__)


@pages.get("/")
@pages.get("/preview/")
def home() -> ResponseReturnValue:
    studio = current_studio()
    revision = studio.feed.revisions["files"]
    try:
        emails = studio.survey.read_emails()
    except TemplateError as error:
        return render_template("empty.html", error=error, revision=revision)
    if not emails:
        problem = next(iter(studio.workspace.opened().look.problems), None)
        return render_template("empty.html", error=problem, revision=revision)
    return redirect(View(next(build_tree(emails).walk()).name).url())


@pages.get("/preview/<path:name>")
def page(name: str) -> ResponseReturnValue:
    shown = _shown(name)
    return render_template("page.html", **shown), 404 if shown["preview"].is_missing else 200


@pages.post("/view/<path:name>")
def view(name: str) -> ResponseReturnValue:
    shown = _shown(name)
    preview = shown["preview"]
    with suppress(TemplateError):
        if preview.is_missing and not preview.edits and not current_studio().survey.read_emails():
            to_empty_page: Response = make_response("", redirect="/")
            return to_empty_page
    return render_template("view.html", **shown)


def _shown(name: str) -> dict[str, Any]:
    studio = current_studio()
    # Taken first, so that a save during the render leaves the page knowing that it is behind.
    revision = studio.feed.revisions["files"]
    preview = requested_preview(name)
    stage = build_stage(studio, preview, request.host_url)
    view, look = preview.view, None
    with suppress(TemplateError):  # The preview has the error.
        look = studio.workspace.opened().look
    return {"preview": preview, "view": view, "stage": stage, "look": look, "revision": revision}


@pages.get("/emails")
def emails() -> str:
    studio = current_studio()
    revision = studio.feed.revisions["emails"]
    tree = build_tree(studio.survey.latest_emails())
    return render_template("tree.html", tree=tree, badges=studio.survey.badges, revision=revision)


@pages.post("/findings/<path:name>")
def findings(name: str) -> str:
    studio, view = current_studio(), View.from_query(name, request.args)
    survey, edits = studio.survey, unsaved_edits()
    survey.give_way()
    is_open = view.panel == "findings"
    preview = requested_preview(name) if is_open or edits else Preview(view)
    is_edited = bool(preview.sample and preview.sample.edit)
    found = problem = None
    try:
        if not is_edited:
            found = survey.check(name)
            survey.publish()
        elif preview.sample and not preview.mistyped:
            check = detached(survey.checker().check_render)
            found = check(name, preview.locale, preview.sample.parse())
    except TemplateError as error:
        problem = error
    return render_template(
        "findings.html",
        findings=found,
        elements=studio.origins.elements(view, edits, found) if found and is_open else {},
        badge=Badge.of(found or ()),
        problem=problem or preview.error,
        is_edited=is_edited,
        preview=preview,
        view=view,
    )


@pages.post("/element/<path:name>")
def element(name: str) -> str:
    """What Inspect tells of one element, in the frame that shows the form's `locale`."""
    studio, view = current_studio(), View.from_query(name, request.args)
    studio.survey.give_way()
    locale = request.form["locale"] if view.compare == "locales" else view.locale
    number = request.form.get("number", -1, type=int)
    found = studio.origins.element(replace(view, locale=locale), unsaved_edits(), number)
    return render_template("element.html", element=found, view=view, locale=locale)


@pages.get("/images/<path:file>")
def image(file: str) -> Response:
    reader = current_studio().workspace.reader()
    media_type = image_type(file)
    if not media_type or not is_visible(reader, file):
        abort(404)
    headers = {
        # An SVG that is opened by itself is a page, and could hold a script.
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        # The query names the content, so an address is never reused for another picture.
        "Cache-Control": "private, max-age=3600" if request.query_string else "no-store",
    }
    try:
        return Response(reader.data(file), mimetype=media_type, headers=headers)
    except TemplateError as error:
        abort(404, str(error))


@pages.get("/events")
def events() -> Response:
    studio = current_studio()
    studio.watch()
    return Response(studio.feed.events(), mimetype="text/event-stream")
