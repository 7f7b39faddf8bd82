"""In the application's process: rendering again each part that its own engine has rendered."""

import atexit
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from renderers import Renderer, TemplateError
from renderers.inspection import is_subject
from studio.compare.channel import FOLDER_VARIABLE, SAVE_FIXTURES
from studio.compare.differences import differences, parts_of
from studio.compare.fixtures import FixtureMaker, path_of
from studio.compare.reads import RECORDING, REPLAYING, Reads, can_run_once, run_once
from studio.error_details import with_cause

#: What a helper could send with in our render, and what each gives in its place.
_SENDERS: dict[tuple[str, str, str], object] = {
    ("smtplib", "SMTP", "sendmail"): {},
    ("flask_mail", "Connection", "send"): None,
    ("django.core.mail", "EmailMessage", "send"): 1,
    ("django.core.mail.backends.locmem", "EmailBackend", "send_messages"): 1,
    ("studio.worker", "MailQueue", "enqueue_many"): [SimpleNamespace(id="", error=None)],
}
_ALONE = "compared-part"


@dataclass(frozen=True, slots=True)
class Part:
    """A file of an email, which an application renders by itself."""

    email: str
    #: "subject", "text" or "html".
    kind: str
    file: str
    #: Where the file is on the disk, if it is there.
    path: str | None


class Comparer:
    """`isolated` is entered around our renders, to undo what the application's helpers do."""

    def __init__(
        self,
        make_renderer: Callable[[], Renderer],
        locale: Callable[[], str | None],
        isolated: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._make_renderer, self._locale, self._isolated = make_renderer, locale, isolated
        self._folder = Path(os.environ[FOLDER_VARIABLE])
        self._alone: dict[Part, Renderer] = {}
        self._makers: dict[str, FixtureMaker] = {}
        self._lock = threading.RLock()
        # Even if nothing is rendered, the report lists the emails.
        atexit.unregister(_list_at_exit)
        atexit.register(_list_at_exit, self)

    @contextmanager
    def watching(
        self, name: object, path: object, variables: Mapping[str, Any], reads: Reads
    ) -> Iterator[list[str]]:
        """Around the application's render of a file, whose output goes into the list."""
        output: list[str] = []
        is_nested = RECORDING.get() or REPLAYING.get()
        if is_nested or not (part := self._find(name, _on_disk(path))):
            yield output
            return
        token = RECORDING.set(reads)
        try:
            yield output
        finally:
            RECORDING.reset(token)
        with self._lock, self._reporting(part), _replaying(reads), self._isolated():
            shared = {k: v for k, v in self._globals.items() if reads.has_read(k, v)}
            self._compare(part, reads.replayed({**shared, **variables}), str(output[0]), reads)

    def _find(self, name: object, path: str | None) -> Part | None:
        """By path where both sides have one, since their roots may differ."""
        part = self.parts.get(path) or self.parts.get(name)
        return None if part and path and part.path not in (path, None) else part

    @cached_property
    def parts(self) -> dict[object, Part]:
        """By the file's name, and by its path."""
        parts: dict[object, Part] = {}
        with self._reporting(None), _replaying(Reads()), self._isolated():
            emails = self._renderer.emails()
            for email in emails:
                for kind, file in _files_of(self._renderer, email.name):
                    path = _on_disk(path_of(self._renderer, file))
                    parts[file] = parts[path or file] = Part(email.name, kind, file, path)
            self._write(emails=[email.name for email in emails])
        return parts

    @cached_property
    def _renderer(self) -> Renderer:
        return self._make_renderer()

    @cached_property
    def _globals(self) -> dict[str, Any]:
        """What our templates see besides the context. The application's may see the very same."""
        renderer = self._renderer
        application, config = renderer.application, renderer.config
        rendering = application.rendering(config.default_locale) if application else nullcontext({})
        with rendering as given:
            return {**renderer.helpers, **config.globals, **given}

    def _compare(self, part: Part, context: dict[str, Any], theirs: str, reads: Reads) -> None:
        body = "html" if part.kind == "html" else "text"
        # Alone, since the application may give each part another context.
        if part not in self._alone:
            config = self._renderer.config
            engine = {k: v for k, v in config.emails.get(part.email, {}).items() if k == "engine"}
            config = replace(config, emails={_ALONE: {body: part.file, **engine}})
            functions = self._renderer.helpers.items()
            helpers = {k: run_once(f) for k, f in functions if can_run_once(f)}
            self._alone[part] = self._renderer.copy(config=config, helpers=helpers)
        locale = self._locale()
        ours = parts_of(self._alone[part].trace(_ALONE, context, locale))[body]
        found = differences(part.kind, theirs, ours)
        self._write(**asdict(part), differences=[{**asdict(d), "cause": d.cause} for d in found])
        if (self._folder / SAVE_FIXTURES).exists():
            reads.calls.clear()  # A fixture has to hold all that the real functions need.
            with suppress(Exception):  # The report names each email that got no fixture.
                if part.email not in self._makers:
                    self._makers[part.email] = FixtureMaker(self._renderer, part.email)
                self._write(fixture=self._makers[part.email].after(part.kind, ours, reads, locale))

    @contextmanager
    def _reporting(self, part: Part | None) -> Iterator[None]:
        """No error of ours reaches the application."""
        try:
            yield
        except Exception as error:
            known = error if isinstance(error, TemplateError) else TemplateError(repr(error))
            refusal = {"file": known.file, "line": known.line}
            refusal["message"] = with_cause(known.message, error)
            self._write(**(asdict(part) if part else {}), refusal=refusal)

    def _write(self, **result: Any) -> None:
        # A process can outlive the command, and so the folder.
        with suppress(OSError), (self._folder / f"{os.getpid()}.jsonl").open("ab") as file:
            file.write(json.dumps(result).encode() + b"\n")


def _on_disk(path: object) -> str | None:
    with suppress(OSError, ValueError):
        return os.path.realpath(str(path), strict=True)
    return None


def _list_at_exit(comparer: Comparer) -> None:
    comparer.parts  # noqa: B018


def _files_of(renderer: Renderer, email: str) -> Iterator[tuple[str, str]]:
    variants = {
        (v.html, v.text, v.subjects): tag for tag, v in renderer.variants(email).items() if v
    }
    for (html, text, subjects), locale in variants.items():
        named = {"subject": next(filter(is_subject, subjects), None), "text": text, "html": html}
        files: Mapping[str, str] = {kind: name.file for kind, name in named.items() if name}
        with suppress(TemplateError):  # Its render reports that.
            files = renderer.describe(email, locale).parts
        # A file that holds several parts counts as the last of them.
        yield from ((kind, files[kind]) for kind in named if kind in files)


def wrap(owner: type, method: str, around: Callable[..., Any]) -> None:
    """Have `around` called in the method's place, with the method as its first argument."""
    original = getattr(owner, method)
    setattr(owner, method, wraps(original)(lambda *args, **named: around(original, *args, **named)))


@contextmanager
def _replaying(reads: Reads) -> Iterator[None]:
    for module, owner, method in [key for key in _SENDERS if key[0] in sys.modules]:
        result = _SENDERS.pop((module, owner, method))
        wrap(getattr(sys.modules[module], owner), method, partial(_send_unless_replaying, result))
    token = REPLAYING.set(reads)
    try:
        yield
    finally:
        REPLAYING.reset(token)


def _send_unless_replaying(result: object, send: Any, /, *args: Any, **named: Any) -> Any:
    return result if REPLAYING.get() else send(*args, **named)
