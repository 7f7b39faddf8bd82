"""The routes of the recipient pages."""

import logging
import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException, ServiceUnavailable
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from studio.recipient_pages.notices import Notices, Words
from studio.recipient_pages.webhooks import read_events, webhook_views
from studio.worker import MailQueue, QueueConfigError, QueueError, QueueUnavailableError
from studio.worker.errors import AttemptError
from studio.worker.features.links import Link
from studio.worker.features.suppression import UNSUBSCRIBED, Suppression
from studio.worker.store import DEFAULT_URL

log = logging.getLogger("mailstudio.pages")

#: An email gets an origin of its own, in which nothing runs, is submitted or is framed.
_EMAIL_POLICY = (
    "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none';"
    " img-src https: http: data:; font-src https: data:; style-src https: 'unsafe-inline';"
    " form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self' https: data:; font-src 'self' https: data:;"
        " style-src 'self' https: 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
    # The address of a page is its only key.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-store",
    "X-Robots-Tag": "noindex",
    "X-Content-Type-Options": "nosniff",
}
_MAX_FORM_BYTES = 100_000


def create_app(
    queue: MailQueue | str | None = None,
    *,
    words: Words | None = None,
    template: str | os.PathLike[str] | None = None,
) -> Flask:
    """Serve the pages of a queue, or of the one at a URL: by default, MAILSTUDIO_QUEUE."""
    if not isinstance(queue, MailQueue):
        queue = MailQueue(queue or os.environ.get("MAILSTUDIO_QUEUE") or DEFAULT_URL)
    links, notices, webhooks = queue.links, Notices(words, template), webhook_views()
    if not webhooks:
        links.check_secret()
    with suppress(QueueUnavailableError):
        queue.identity.register_if_first()
    app = Flask(__name__, static_folder=None)

    # The links start with the path of the pages' URL, which a proxy may or may not take off.
    @app.get("/view/<path:token>")
    @app.get("/<path:prefix>/view/<path:token>")
    def view(token: str, prefix: str = "") -> Response:
        link = links.read("view", token) or abort(404)
        if (html := links.page(link)) is None:
            return Response(notices.page("expired", link), 410)
        return Response(html, headers={"Content-Security-Policy": _EMAIL_POLICY})

    @app.route("/unsubscribe/<path:token>", methods=["GET", "POST"])
    @app.route("/<path:prefix>/unsubscribe/<path:token>", methods=["GET", "POST"])
    def unsubscribe(token: str, prefix: str = "") -> str:
        link = links.read("unsubscribe", token) or abort(404)
        request.max_content_length = _MAX_FORM_BYTES
        # Scanners follow every link in an email, so only a POST counts.
        action = request.method == "POST" and request.form.get("action", "unsubscribe")
        if action == "resubscribe":
            links.resubscribe(link)
        elif action:
            links.unsubscribe(link)
        if not (entries := links.suppressions(link)):
            return notices.page("resubscribed" if action else "question", link, "unsubscribe")
        undo = "resubscribe" if all(_can_undo(link, entry) for entry in entries) else None
        if action and action != "resubscribe":
            return notices.page("unsubscribed", link, undo)
        return notices.page("already" if undo else "stopped", link, undo)

    # Some providers test the address with GET or HEAD before they accept it.
    @app.route("/events/<scheme>", methods=["GET", "POST"])
    @app.route("/<path:prefix>/events/<scheme>", methods=["GET", "POST"])
    def events(scheme: str, prefix: str = "") -> str:
        make_view = webhooks.get(scheme) or abort(404)
        if request.method == "POST":
            reported = read_events(make_view())
            # Raises if the SQLite file is missing. A new one would be read by no worker.
            queue.driver.queues()
            queue.events.add(reported)
        return ""

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        if request.endpoint == "events":
            headers = dict(error.get_headers())
            return Response(f"{error.name}\n", error.code, headers, mimetype="text/plain")
        is_ours = (error.code or 0) >= 500
        return Response(notices.page("unavailable" if is_ours else "damaged"), error.code)

    @app.errorhandler(QueueError)
    @app.errorhandler(AttemptError)
    def unavailable(error: Exception) -> Response:
        log.error("%s", error)
        return explain(ServiceUnavailable())

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app


def mount(application: WSGIApplication, queue: MailQueue, **options: Any) -> WSGIApplication:
    """The application, with the queue's pages under the path of their URL."""
    if not (path := urlsplit(queue.links.url).path.rstrip("/")):
        raise QueueConfigError(
            "To mount the recipient pages, set MAILSTUDIO_PAGES_URL to an address with a path"
            " of its own, such as https://example.com/mail."
        )
    return DispatcherMiddleware(application, {path: create_app(queue, **options)})


def _can_undo(link: Link, entry: Suppression) -> bool:
    is_the_links_own = (entry.queue, entry.tenant or "") == (link.queue, link.tenant or "")
    return is_the_links_own and entry.reason == UNSUBSCRIBED
