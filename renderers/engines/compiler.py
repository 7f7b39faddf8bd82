"""A renderer's engines, and the templates that they have compiled."""

import re
from typing import cast

from renderers.cache import Cache
from renderers.engines import ENGINES, create_engine
from renderers.engines.outline import Outline
from renderers.engines.protocol import Engine, EngineOptions, Files, Program, Source, Template
from renderers.errors import TemplateError, TemplateSyntaxError
from renderers.limits import MIB

#: In characters of source. Compiled, a template takes some ten times that.
CACHE_SIZE = 16 * MIB

#: Syntax that gives an engine away.
_TELLTALES = {
    "handlebars": r"\{\{~?(?:#(?:if|each|unless|with)\s|#\w++\s++[^\s}]|else\b)",
    "mustache": r"\{\{(?:[#^/>&{!]\s*[\w.@]|\.\}\})",
    "liquid": r"\{%-?\s*(?:assign|capture|unless|elsif|case|render|comment)\b|\|\s*\w+:\s",
    "jinja": r"\{%-?\s*(?:set|extends|block|macro|elif|trans|import)\b|\|\s*\w+\(",
}
#: An engine that understands another's telltales as well.
_KIN = {"handlebars": "mustache", "nunjucks": "jinja"}


class TemplateCompiler:
    def __init__(self, options: EngineOptions, allow_code: bool) -> None:
        self.options = options
        self._allow_code = allow_code
        self._engines: dict[str, Engine] = {}
        # Keyed by the text itself, so a file that is saved unchanged is not compiled again.
        self._templates: Cache[Template] = Cache(CACHE_SIZE)
        self._outlines: Cache[Outline] = Cache(CACHE_SIZE)

    def engine(self, name: str) -> Engine:
        if ENGINES[name].runs_code and not self._allow_code:
            raise code_refused(name)
        if name not in self._engines:
            self._engines.setdefault(name, create_engine(name, self.options))
        return self._engines[name]

    def compile(self, source: Source) -> Template:
        template = self._templates.get(source)
        if template is None:
            try:
                template = self.engine(source.engine).compile(source)
            except TemplateError as error:
                raise _located(error, source) from None
            self._templates.put(source, template, _size(source))
        return template

    def outline(self, source: Source) -> Outline:
        """Kept, since an engine may have to parse `source` again for it."""
        return self._outlines.get(source) or self._outlines.put(
            source, self.compile(source).outline(), _size(source)
        )

    def link(self, source: Source, files: Files) -> Program:
        """Compile for an engine that `runs_code`. The result is good only for these `files`."""
        program = cast(Program, self.compile(source))
        try:
            return program.link(files)
        except TemplateError as error:
            raise _located(error, source) from None


def code_refused(engine: str) -> TemplateError:
    return TemplateError(
        f"{engine} templates are programs, and this renderer does not run programs. If you "
        "trust their authors, pass allow_code=True (to the worker, --allow-code), without "
        "untrusted=True"
    )


def _size(source: Source) -> int:
    return len(source.text) + 200


def _located(error: TemplateError, source: Source) -> TemplateError:
    if isinstance(error, TemplateSyntaxError) and not ENGINES[source.engine].modules:
        error.message += _other_engine_hint(source)
    return error.at(source.file, engine=source.engine, phase="compile")


def _other_engine_hint(source: Source) -> str:
    kin = {source.engine, _KIN.get(source.engine)}
    for engine, telltale in _TELLTALES.items():
        if engine not in kin and re.search(telltale, source.text):
            return (
                f" (This looks like {engine.title()}, but was read as {source.engine.title()}: "
                f"give the file the suffix .{ENGINES[engine].suffixes[0]}, or choose the engine "
                f"with --engine {engine} or in mailstudio.toml.)"
            )
    return ""
