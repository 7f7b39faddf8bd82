"""The Flask application."""

import mimetypes
from contextlib import suppress
from functools import cache, partial

from flask import Flask
from htmx_flask import Htmx
from jinja2 import FileSystemBytecodeCache
from markupsafe import Markup

from renderers.markup.gmail import GMAIL_CLIP_BYTES, GMAIL_WARN_BYTES
from studio.clients import MENU
from studio.error_details import with_cause
from studio.resources import STATIC
from studio.web import view
from studio.web.preview.files import editor_link, excerpt
from studio.web.preview.highlighting import with_code
from studio.web.preview.inbox import InboxLine
from studio.web.routes.actions import actions
from studio.web.routes.views import views
from studio.web.security import add_headers, refuse_strangers
from studio.web.services import Studio

_MAX_REQUEST_BYTES = 16 * 2**20
_STYLESHEETS = "base controls sidebar view frames code panels notices narrow"


def create_app(studio: Studio) -> Flask:
    # The Windows registry may give these another type, under which browsers refuse them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("image/svg+xml", ".svg")
    app = Flask(__name__, static_folder=STATIC, static_url_path="/static")
    app.config.update(
        MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=_MAX_REQUEST_BYTES
    )
    # Compiling the studio's own pages would be a fifth of its start-up time.
    with suppress(RuntimeError, OSError):  # There is no private temporary folder.
        app.jinja_options = {"bytecode_cache": FileSystemBytecodeCache(pattern="mailstudio-%s")}
    app.extensions["studio"] = studio
    Htmx(app)
    app.before_request(refuse_strangers)
    app.after_request(add_headers)
    app.register_blueprint(views)
    app.register_blueprint(actions)

    workspace, options = studio.workspace, studio.options
    app.jinja_env.globals.update(
        root=workspace.root.resolve(),
        styles=_styles,
        with_code=with_code,
        with_cause=with_cause,
        inbox_line=InboxLine.of,
        widths=view,
        client_menu=MENU,
        gmail={"clip": GMAIL_CLIP_BYTES, "warn": GMAIL_WARN_BYTES},
        transport_names=cache(partial(_transport_names, options.transports)),
        editor_link=lambda file, line: editor_link(options.editor, workspace.path(file), line),
        excerpt=lambda file, line: excerpt(workspace.reader(), workspace.local_name(file), line),
        file_label=workspace.label,
        owns=workspace.project.owns,
    )
    return app


def _styles() -> Markup:
    """All the CSS, to put in the page: nothing is drawn while a linked sheet is on its way."""
    sheets = (STATIC / "css" / f"{name}.css" for name in _STYLESHEETS.split())
    return Markup("\n".join(sheet.read_text("utf-8") for sheet in sheets))


def _transport_names(urls: tuple[str, ...]) -> str:
    if not urls:
        return "Mailpit on this machine"
    from studio.mail import open_transport

    return ", or else ".join(open_transport(url).name for url in urls)
