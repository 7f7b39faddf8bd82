"""The pages that an email links to, as a WSGI application: its web version, and unsubscribe."""

import logging
import os

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from studio.worker import MailQueue, QueueError
from studio.worker.errors import AttemptError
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
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
    # The address of a page is its only key.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-store",
    "X-Robots-Tag": "noindex",
    "X-Content-Type-Options": "nosniff",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Unsubscribe</title>
<body style="font: 1.1rem/1.5 system-ui, sans-serif; text-align: center; margin: 20vh 1rem">
"""
_QUESTION = """<p>Do you want to stop getting these emails?</p>
<form method="post">
<button name="List-Unsubscribe" value="One-Click" style="font: inherit">Unsubscribe</button>
</form>
"""
_DONE = "<p>You are unsubscribed, and will get no more of these emails.</p>\n"


def create_app(queue: MailQueue | str | None = None) -> Flask:
    """Serve the pages of a queue, or of the one at a URL: by default, MAILSTUDIO_QUEUE."""
    if not isinstance(queue, MailQueue):
        queue = MailQueue(queue or os.environ.get("MAILSTUDIO_QUEUE") or DEFAULT_URL)
    links = queue.links
    links.check_secret()
    app = Flask(__name__, static_folder=None)

    # The links start with the path of the pages' URL, which a proxy may or may not take off.
    @app.get("/view/<token>")
    @app.get("/<path:prefix>/view/<token>")
    def view(token: str, prefix: str = "") -> Response:
        if (html := links.page(links.read("view", token) or abort(404))) is None:
            abort(410)
        return Response(html, headers={"Content-Security-Policy": _EMAIL_POLICY})

    @app.route("/unsubscribe/<token>", methods=["GET", "POST"])
    @app.route("/<path:prefix>/unsubscribe/<token>", methods=["GET", "POST"])
    def unsubscribe(token: str, prefix: str = "") -> str:
        link = links.read("unsubscribe", token) or abort(404)
        # Scanners follow every link in an email, so only a POST counts.
        if request.method != "POST":
            return _PAGE + _QUESTION
        links.unsubscribe(link)
        return _PAGE + _DONE

    @app.errorhandler(HTTPException)
    def plain(error: HTTPException) -> Response:
        return Response(f"{error.code} {error.name}\n", error.code, mimetype="text/plain")

    @app.errorhandler(QueueError)
    @app.errorhandler(AttemptError)
    def unavailable(error: Exception) -> Response:
        log.error("%s", error)
        return plain(ServiceUnavailable())

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app
