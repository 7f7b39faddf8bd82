"""A Flask application's own emails: `Mail(app)`."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import Context
from functools import cached_property, partial
from importlib import resources
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

import click
import jinja2
from flask import Flask, current_app, has_app_context
from jinja2.defaults import DEFAULT_NAMESPACE
from werkzeug.security import safe_join

from renderers import RenderedEmail, Renderer
from renderers.locales import babel_locale, normalize
from studio.compare import is_comparing
from studio.contrib.application import FrameworkApplication, translated_locales
from studio.contrib.fields import address_text, job_fields, with_links
from studio.contrib.folders import ApplicationLoader
from studio.contrib.settings import ApplicationSettings

if TYPE_CHECKING:
    from studio.worker import Enqueued, MailQueue

#: The engine has its own of these.
_BUILT_IN = {*DEFAULT_NAMESPACE, "_", "gettext", "ngettext", "pgettext", "npgettext"}


class Mail:
    """Renders an application's emails with its own Jinja environment, and queues them."""

    def __init__(self, app: Flask | None = None) -> None:
        self._app = app
        if app is not None:
            self.init_app(app)

    def init_app(self, app: Flask) -> None:
        app.extensions["mailstudio"] = extension = _Extension(app)
        app.cli.add_command(extension.command())
        with suppress(ValueError):  # A wrong setting is reported when it is first needed.
            extension.read_settings().forward_spool()
        if is_comparing():
            from studio.compare.comparer import Comparer
            from studio.compare.jinja import attach

            attach(app, Comparer(lambda: extension.renderer, partial(_current_locale, app)))

    @property
    def queue(self) -> "MailQueue":
        return self._extension.settings.queue

    def render(self, name: str, context: Any = None, locale: str | None = None) -> RenderedEmail:
        """`name` is a template's, less its suffixes. The locale is Flask-Babel's by default."""
        extension = self._extension
        return extension.renderer.render(name, context, locale or _current_locale(extension.app))

    def send(
        self, name: str, context: Any = None, *, locale: str | None = None, **fields: Any
    ) -> "Enqueued":
        """Render now, and queue the result. `fields` are those of `MailQueue.enqueue`."""
        context, fields = with_links(context, fields)
        return self.enqueue(self.render(name, context, locale), **fields)

    def enqueue(self, email: RenderedEmail, **fields: Any) -> "Enqueued":
        """Queue an email that is rendered already."""
        transaction = fields.pop("transaction", None)
        fields = job_fields(email, fields, partial(_translating, self._extension.app))
        return self.queue.enqueue(**fields, transaction=transaction)

    @property
    def security_mail_util(self) -> type:
        """For Flask-Security's `mail_util_cls`, to send its emails through the queue."""
        from flask_security import MailUtil

        mail = self

        class QueueMailUtil(MailUtil):
            def send_mail(  # type: ignore[override]
                self, template: str, subject: str, to: Any, sender: Any, /, *_: Any, **context: Any
            ) -> None:
                to = address_text(to)
                mail.send(template, context, to=to, subject=subject, sender=sender)

        return QueueMailUtil

    @property
    def _extension(self) -> "_Extension":
        extension: _Extension = (self._app or current_app).extensions["mailstudio"]
        return extension


class _Extension:
    """One application's state. The folders are read late, when every blueprint is registered."""

    def __init__(self, app: Flask) -> None:
        self.app = app

    @cached_property
    def settings(self) -> ApplicationSettings:
        return self.read_settings()

    def read_settings(self) -> ApplicationSettings:
        given = self.app.config.get_namespace("MAILSTUDIO_", lowercase=False)
        try:
            return ApplicationSettings.read(given)
        except ValueError as error:
            raise ValueError(f"In the MAILSTUDIO_ settings of app.config, {error}") from None

    @cached_property
    def renderer(self) -> Renderer:
        return FlaskApplication(self.app, self.settings).renderer()

    def command(self) -> click.Command:
        @click.command("mailstudio", add_help_option=False)
        @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
        def command(arguments: tuple[str, ...]) -> None:
            """Preview, check and deliver the application's emails."""
            from studio.contrib.commands import run_command

            try:
                application = PreviewApplication(self.app, self.settings)
            except ValueError as error:
                raise click.ClickException(str(error)) from error
            run_command(application, arguments, "flask mailstudio", ())

        command.ignore_unknown_options = True
        command.allow_interspersed_args = False
        return command


class FlaskApplication(FrameworkApplication):
    """Its template folders in Flask's order, its Jinja environment, and Flask-Babel's locales."""

    def __init__(self, app: Flask, settings: ApplicationSettings, live: bool = False) -> None:
        self.app = app
        self.settings = settings
        self.environment = app.jinja_env
        self.defaults = defaults = {"sender": address_text(app.config.get("MAIL_DEFAULT_SENDER"))}
        homes: list[tuple[Path, str]] = []
        if babel := app.extensions.get("babel"):
            defaults["default_locale"] = normalize(str(babel.default_locale))
            folders, domains = babel.translation_directories, babel.default_domain.split(";")
            # The last folder wins, as in Flask-Babel.
            homes = list(zip(map(Path, folders), domains * len(folders), strict=False))[::-1]
        loaders = [
            self.environment.loader,
            *(one.jinja_loader for one in (app, *app.iter_blueprints())),
        ]
        folders = [folder for loader in loaders for folder in _folders_of(loader)]
        self.loader = ApplicationLoader(
            folders or [Path(app.root_path, "templates")],
            homes,
            live or self.environment.auto_reload,
        )
        # An extension such as Flask-Security translates with a global of its own.
        owners = (
            getattr(value, "__self__", None)
            for value in self.environment.globals.values()
            if type(value).__name__ == "method"
        )
        with self._current():
            others = [
                f for one in owners if babel for f in getattr(one, "translation_directories", ())
            ]
        files = [file for folder in others for file in Path(folder).glob("*/LC_MESSAGES/*.mo")]
        self.locales = translated_locales([*files, *self.loader.catalogues.values()])

    def static_file(self, path: str) -> Path | None:
        for owner in (self.app, *self.app.iter_blueprints()):
            _, found, name = path.partition(f"{owner.static_url_path}/")
            file = found and owner.static_folder and safe_join(owner.static_folder, name)
            if file and Path(file).is_file():
                return Path(file)
        return None

    @contextmanager
    def rendering(self, locale: str) -> Iterator[Mapping[str, Any]]:
        with self._current(), _translating(self.app, locale):
            variables = {k: v for k, v in self.environment.globals.items() if k not in _BUILT_IN}
            if variables.get("url_for") == self.app.url_for:
                variables["url_for"] = partial(self.app.url_for, _external=True)
            processed: dict[str, Any] = {}
            self.app.update_template_context(processed)
            yield variables | processed

    def _current(self) -> AbstractContextManager[object]:
        return _app_context(self.app)


class PreviewApplication(FlaskApplication):
    """For the commands, which render in a pretended request, perhaps inside one of the studio's."""

    def __init__(self, app: Flask, settings: ApplicationSettings) -> None:
        # Pushed once for good, so that a fixture's models keep their database session.
        self._context = app.app_context()
        Context().run(self._context.push)
        self._lock = RLock()
        # Flask's own default is localhost, which `check` would report in every link.
        host = (app.config["TRUSTED_HOSTS"] or ["example.com"])[0].lstrip(".")
        root = app.config["APPLICATION_ROOT"].lstrip("/")
        self._base_url = None if app.config["SERVER_NAME"] else f"https://{host}/{root}"
        super().__init__(app, settings, live=True)

    @contextmanager
    def _current(self) -> Iterator[None]:
        request = self.app.test_request_context(base_url=self._base_url)
        with self._lock, self._context, request:
            yield


def _is_current(app: Flask) -> bool:
    return has_app_context() and current_app.extensions is app.extensions


def _app_context(app: Flask) -> AbstractContextManager[object]:
    return nullcontext() if _is_current(app) else app.app_context()


@contextmanager
def _translating(app: Flask, locale: str) -> Iterator[None]:
    if "babel" not in app.extensions:
        yield
        return
    from flask_babel import force_locale

    with _app_context(app), force_locale(babel_locale(locale)):
        yield


def _current_locale(app: Flask) -> str | None:
    if "babel" in app.extensions and _is_current(app):
        from flask_babel import get_locale

        with suppress(RuntimeError):  # The selector reads the request, and there is none.
            return str(get_locale())
    return None


def _folders_of(loader: jinja2.BaseLoader | None) -> list[Path]:
    if isinstance(loader, jinja2.ChoiceLoader):
        return [folder for one in loader.loaders for folder in _folders_of(one)]
    if isinstance(loader, jinja2.PackageLoader):
        return [Path(str(resources.files(loader.package_name)), loader.package_path)]
    return [Path(folder).absolute() for folder in getattr(loader, "searchpath", ())]
