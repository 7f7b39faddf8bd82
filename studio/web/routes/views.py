"""The routes that show things."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from htmx_flask import make_response

from renderers import TemplateError
from studio.display.images import image_type
from studio.web.preview.rendering import Preview, detached
from studio.web.preview.source_maps import elements_of, inspected, removed_for
from studio.web.services import current_studio, requested_preview, unsaved_edits
from studio.web.sidebar.index import count_severities
from studio.web.sidebar.tree import build_tree
from studio.web.tabs import tab_content
from studio.web.view import View

views = Blueprint("views", __name__)


@views.get("/")
@views.get("/preview/")
def home() -> ResponseReturnValue:
    studio = current_studio()
    revision = studio.feed.revisions["files"]
    try:
        emails = studio.index.read_emails()
    except TemplateError as error:
        return render_template("empty.html", error=error, revision=revision)
    if not emails:
        problem = next(iter(studio.workspace.opened().problems), None)
        return render_template("empty.html", error=problem, revision=revision)
    return redirect(View(next(build_tree(emails, studio.index.pages).walk()).name).url())


@views.get("/preview/<path:name>")
def page(name: str) -> ResponseReturnValue:
    shown = _shown(name)
    return render_template("page.html", **shown), 404 if shown["preview"].is_missing else 200


@views.post("/view/<path:name>")
def view(name: str) -> ResponseReturnValue:
    shown = _shown(name)
    preview = shown["preview"]
    with suppress(TemplateError):
        if preview.is_missing and not preview.edits and not current_studio().index.read_emails():
            to_empty_page: Response = make_response("", redirect="/")
            return to_empty_page
    return render_template("view.html", **shown)


def _shown(name: str) -> dict[str, Any]:
    studio = current_studio()
    # Taken first, so that a save during the render leaves the page knowing that it is behind.
    revision = studio.feed.revisions["files"]
    preview = requested_preview(name)
    content = tab_content(studio, preview, request.host_url)
    shown = {"preview": preview, "view": preview.view, "content": content, "revision": revision}
    with suppress(TemplateError):  # The preview has the error.
        shown["project"] = studio.workspace.opened()
    return shown


@views.get("/emails")
def emails() -> str:
    studio = current_studio()
    revision = studio.feed.revisions["emails"]
    tree = build_tree(studio.index.latest_emails(), studio.index.pages)
    return render_template("tree.html", tree=tree, badges=studio.index.badges, revision=revision)


@views.post("/findings/<path:name>")
def findings(name: str) -> str:
    studio, view = current_studio(), View.from_query(name, request.args)
    studio.index.defer_checks()
    index, edits = studio.index, unsaved_edits()
    is_open = view.panel == "findings"
    preview = requested_preview(name) if is_open or edits else Preview(view)
    is_edited = bool(preview.sample and preview.sample.edit)
    found = problem = None
    try:
        if not is_edited:
            found = index.check(name)
            index.publish()
        elif preview.sample and not preview.mistyped:
            check = detached(index.checker().check_render)
            found = check(name, preview.locale, preview.sample.parse())
    except TemplateError as error:
        problem = error
    return render_template(
        "panels/findings.html",
        findings=found,
        elements=(found and is_open and studio.source_maps.ask(view, edits, elements_of, found))
        or {},
        badge=count_severities(found or ()),
        problem=problem or preview.error,
        is_edited=is_edited,
        preview=preview,
        view=view,
    )


@views.post("/element/<path:name>")
def element(name: str) -> str:
    """What Inspect tells of one element, in the frame that shows the form's `locale`."""
    studio, view = current_studio(), View.from_query(name, request.args)
    studio.index.defer_checks()
    locale = request.form["locale"] if view.compare == "locales" else view.locale
    found = studio.source_maps.ask(
        replace(view, locale=locale),
        unsaved_edits(),
        inspected,
        request.form.get("number", -1, type=int),
        request.form.get("signature", ""),
        request.form.get("word", ""),
        abs(request.form.get("occurrence", 0, type=int)),
    )
    return render_template("panels/element.html", found=found, view=view, locale=locale)


@views.post("/removed/<path:name>")
def removed(name: str) -> str:
    studio, view = current_studio(), View.from_query(name, request.args)
    studio.index.defer_checks()
    edits = unsaved_edits()
    found = {each: studio.source_maps.ask(view, edits, removed_for, each) for each in view.clients}
    return render_template("panels/removed.html", removed=found, view=view)


@views.get("/images/<path:file>")
def image(file: str) -> Response:
    if (data := current_studio().workspace.local_images().read(file)) is None:
        abort(404)
    headers = {
        # An SVG that is opened by itself is a page, and could hold a script.
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        # The query names the content, so an address is never reused for another picture.
        "Cache-Control": "private, max-age=3600" if request.query_string else "no-store",
    }
    return Response(data, mimetype=image_type(file), headers=headers)


@views.get("/events")
def events() -> Response:
    studio = current_studio()
    studio.watch()
    return Response(studio.feed.events(), mimetype="text/event-stream")
