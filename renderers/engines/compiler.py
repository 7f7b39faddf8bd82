"""A renderer's engines, and the templates that they have compiled."""

import re
from collections.abc import Collection
from itertools import chain

from renderers.cache import Cache
from renderers.engines import ENGINES
from renderers.engines.outline import Outline
from renderers.engines.protocol import Engine, EngineOptions, Source, Template
from renderers.errors import TemplateError, TemplateSyntaxError
from renderers.limits import MIB

#: In characters of source. Compiled, a template takes some ten times that.
CACHE_SIZE = 16 * MIB

_BEFORE_A_TAG = re.compile(r"(?<!\{)(?=\{[{%])|(?<=\{{3})(?=\{)")
_ENOUGH_TO_GUESS = 200_000


class TemplateCompiler:
    """Makes each engine when it is first needed, and compiles each source once."""

    def __init__(self, options: EngineOptions, allow_code: bool, untrusted: bool) -> None:
        self.options = options
        self._allow_code = allow_code
        self._untrusted = untrusted
        self._engines: dict[str, Engine] = {}
        # Keyed by the text itself, so a file that is saved unchanged is not compiled again.
        self._templates: Cache[Template] = Cache(CACHE_SIZE)
        self._outlines: Cache[Outline] = Cache(CACHE_SIZE)

    def engine(self, name: str) -> Engine:
        if not self._allow_code:
            check_runs_no_code(name)
        if self._untrusted and ENGINES[name].trusted_only:
            raise TemplateError(
                f"{name} templates can load the application's code, so they are refused under "
                "untrusted=True"
            )
        if name not in self._engines:
            self._engines.setdefault(name, ENGINES[name].create(self.options))
        return self._engines[name]

    def compile(self, source: Source) -> Template:
        template = self._templates.get(source)
        if template is None:
            try:
                template = self.engine(source.engine).compile(source)
            except TemplateError as error:
                raise located(error, source) from None
            self._templates.put(source, template, _size(source))
        return template

    def outline(self, source: Source) -> Outline:
        """Kept, since an engine may have to parse `source` again for it."""
        return self._outlines.get(source) or self._outlines.put(
            source, self.compile(source).outline(), _size(source)
        )


def check_runs_no_code(engine: str) -> None:
    if engine in ENGINES and ENGINES[engine].runs_code:
        raise TemplateError(
            f"{engine} templates are programs, and this renderer does not run programs. If you "
            "trust their authors, pass allow_code=True (to the worker, --allow-code), without "
            "untrusted=True",
            engine=engine,
        )


def _size(source: Source) -> int:
    return len(source.text) + 200


def located(error: TemplateError, source: Source) -> TemplateError:
    if isinstance(error, TemplateSyntaxError) and not ENGINES[source.engine].import_suffixes:
        error.message += _other_engine_hint(source)
    return error.at(source.file, engine=source.engine, phase="compile")


def likely_engine(text: str, besides: Collection[str] = ()) -> str | None:
    """The first engine whose telltales are among the tags in `text`."""
    tags: dict[str, str] = {}
    # In one piece, each tag that is never closed would be followed through all the others.
    pieces = _BEFORE_A_TAG.split(text[:_ENOUGH_TO_GUESS])
    for engine, entry in ENGINES.known.items():
        if engine not in besides and not entry.runs_code:
            tag = entry.syntax.tag
            if tag not in tags:
                found = map(re.compile(tag, re.S).findall, pieces)
                tags[tag] = "".join(chain.from_iterable(found))
            if re.search(entry.syntax.telltale, tags[tag]):
                return engine
    return None


def _other_engine_hint(source: Source) -> str:
    engine = likely_engine(source.text, (source.engine, *ENGINES[source.engine].understands))
    if engine is None:
        return ""
    return (
        f" (This looks like {engine.title()}, but was read as {source.engine.title()}: give the "
        f"file the suffix .{ENGINES[engine].suffixes[0]}, or add this line to mailstudio.toml: "
        f'engine = "{engine}")'
    )
