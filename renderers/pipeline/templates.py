"""The template files of one email in one locale: finding, compiling, and pointing into them."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from renderers.cache import Cache
from renderers.engines import ENGINES
from renderers.engines.compiler import TemplateCompiler
from renderers.engines.outline import Outline
from renderers.engines.programs import Linker
from renderers.engines.protocol import Source, Template
from renderers.errors import TemplateError, TemplateNotFoundError
from renderers.files.front_matter import FrontMatter, split_front_matter
from renderers.files.lookup import IncludePreference, find_include, find_module
from renderers.files.names import FileName
from renderers.files.reader import Reader
from renderers.files.variants import SelectedVariant
from renderers.pipeline.comments import without_commented_tags
from renderers.skeleton import well_formed

if TYPE_CHECKING:
    from renderers.mjml import Expanded


@dataclass(frozen=True, slots=True)
class CompiledFile:
    """A compiled file, or a compiled line of its front matter."""

    source: Source
    template: Template
    front_matter: FrontMatter


class EmailTemplates:
    """Finds and compiles the parts, layouts and includes of one email in one locale."""

    def __init__(
        self,
        reader: Reader,
        compiler: TemplateCompiler,
        variant: SelectedVariant,
        engine: str,
        rewrite: Callable[[Source], Source] | None = None,
    ) -> None:
        self.reader = reader
        self._rewrite = rewrite
        self._anew = partial(EmailTemplates, reader, compiler, variant, engine)
        self._sources: dict[str, Source] = {}
        self.linker = Linker(compiler, self)
        self._default_engine = engine
        self._locales = variant.order
        self._parts = [name.file for name in (variant.html, variant.text) if name]
        #: The files that programs have imported.
        self.modules: set[str] = set()
        self._texts: dict[str, str] = {}
        self._expansions: dict[str, Expanded] = {}
        # Bounded, since names can be computed from data, and one file has endless spellings.
        self._includes: Cache[CompiledFile] = Cache(1024)
        self._misses: Cache[TemplateNotFoundError] = Cache(1024)

    def load(self, name: FileName, html: bool, engine: str | None = None) -> CompiledFile:
        source, matter = self._read(name, html, engine)
        return CompiledFile(source, self.linker.compile(source), matter)

    def line_of(self, name: FileName, key: str) -> CompiledFile | None:
        """The subject or the preheader in a file's front matter, or among a module's exports."""
        matter, body = split_front_matter(name.file, self._text(name.file))
        engine = name.engine or self._default_engine
        if (text := getattr(matter, key)) is not None:
            source = Source(name.file, well_formed(text), engine, False, matter.lines[key], True)
            return CompiledFile(source, self.linker.compile(source), matter)
        whole = Source(name.file, body, engine, name.part == "html", matter.body_line)
        if exported := self.linker.exported(whole, key):
            source = Source(name.file, "", engine, False, is_line=True)
            return CompiledFile(source, exported, matter)
        return None

    def block(self, file: CompiledFile, block: str, html: bool) -> CompiledFile:
        """One block of a file, as a template of its own. Only HTML keeps the file's layout."""
        source = replace(file.source, html=html, block=block)
        matter = file.front_matter if html else replace(file.front_matter, layout=None)
        return CompiledFile(source, self.linker.compile(source), matter)

    def parent(self, name: str, file: CompiledFile) -> CompiledFile:
        try:
            return self.included(name, file.source)
        except TemplateError as error:
            lines = (i.line for i in self.outline(file).includes if i.parent)
            raise error.at(file.source.file, next(lines), phase="compile") from None

    def with_layouts(self, part: CompiledFile, default: str | None) -> list[CompiledFile]:
        """A part, and then each layout around it."""
        files, html = [part], part.source.html
        layout = part.front_matter.layout or default
        while layout and layout.lower() not in ("none", "false"):
            inner = files[-1]
            try:
                if len(files) > self.reader.limits.include_depth:
                    raise self.reader.limits.exceeded("include_depth", "layouts nest without end")
                found = self._find(layout, inner.source.file, html)
            except TemplateError as error:
                raise error.at(inner.source.file, inner.front_matter.lines.get("layout")) from None
            files.append(self.load(found, html))
            layout = files[-1].front_matter.layout
        return files

    def included(self, name: str, origin: Source) -> CompiledFile:
        key = (name, origin.file, origin.html, origin.engine)
        compiled = self._includes.get(key)
        if compiled is None:
            found = self._find(name, origin.file, origin.html, origin.engine)
            compiled = self._includes.put(key, self.load(found, origin.html, origin.engine))
        return compiled

    def include(self, name: str, origin: Source) -> Template:
        return self.included(name, origin).template

    def has_commented_tags(self) -> bool:
        """Whether a file that has been read so far has template tags in an HTML comment."""
        return any(without_commented_tags(each) != each for each in [*self._sources.values()])

    def uncommented(self) -> "EmailTemplates":
        """The same files, without those tags."""
        rewrite = self._rewrite or (lambda source: source)
        return self._anew(lambda source: rewrite(without_commented_tags(source)))

    def outline(self, file: CompiledFile) -> Outline:
        return self.linker.outline(file.source, file.template)

    def source(self, name: str, origin: Source) -> Source:
        found = self._find(name, origin.file, origin.html, origin.engine)
        return self._read(found, origin.html, origin.engine)[0]

    def module(self, name: str, origin: Source) -> Source:
        file = find_module(self.reader, name, origin.file, ENGINES[origin.engine].import_suffixes)
        self.modules.add(file)
        matter, body = split_front_matter(file, self._text(file))
        return Source(file, body, origin.engine, origin.html, matter.body_line)

    def find_asset(self, name: str, origin: str | None) -> str:
        """Output does not tell which template named an asset, so each that was read is tried."""
        origins = [origin] if origin else [*self._parts, *self._texts]
        for file in origins:
            with suppress(TemplateNotFoundError):
                return self._find(name, file, True).file
        return self._find(name, origins[0], True).file

    def origin(self, file: str, line: int) -> tuple[str, int]:
        """Where a line that an engine counted really is, if `mj-include` moved it."""
        return self._expansions[file].origin(line) if file in self._expansions else (file, line)

    def locate(self, error: TemplateError) -> TemplateError:
        """Give an error its true file and line, as far as they can be known."""
        if error.file and error.line and error.phase in ("compile", "render", "load"):
            error.file, error.line = self.origin(error.file, error.line)
        return error.at(self._parts[0])

    def _read(self, name: FileName, html: bool, engine: str | None) -> tuple[Source, FrontMatter]:
        engine = name.engine or engine or self._default_engine
        text = self._text(name.file)
        matter, body = (
            (FrontMatter(), text) if name.is_asset else split_front_matter(name.file, text)
        )
        if html and "<mj-include" in body.lower():
            body = self._expand(name.file, body, matter.body_line, ENGINES[engine].syntax.comment)
        if html and "markdown" in name.suffixes:
            from renderers.pipeline.markdown_margins import mark_margins

            body = mark_margins(body, ENGINES[engine].syntax)
        source = Source(name.file, body, engine, html, matter.body_line)
        if html:
            self._sources[name.file] = source
        return self._rewrite(source) if self._rewrite else source, matter

    def _text(self, file: str) -> str:
        if file not in self._texts:
            self._texts[file] = self.reader.text(file)
        return self._texts[file]

    def _find(self, name: str, origin: str, html: bool, engine: str | None = None) -> FileName:
        avoid = self._parts if origin in self._parts else ()
        wish = IncludePreference(self._locales, html, engine, avoid)
        # An optional include is missed on every render, and its error is slow to word.
        key = (name, origin, html, engine)
        if (miss := self._misses.get(key)) is None:
            try:
                return find_include(self.reader, name, origin, wish)
            except TemplateNotFoundError as error:
                miss = self._misses.put(key, copy(error))
        raise copy(miss)

    def _expand(self, file: str, body: str, first_line: int, comment: str) -> str:
        from renderers.mjml import expand_includes

        def read(path: str, origin: str) -> tuple[str, str]:
            found = self._find(path, origin, True).file
            return found, self._text(found)

        # Blank lines stand in for the front matter, so that lines are counted as in the file.
        padding = "\n" * (first_line - 1)
        try:
            expanded = expand_includes(file, padding + body, read, self.reader.limits, comment)
        except TemplateError as error:
            error.phase = "mjml"
            raise
        self._expansions[file] = expanded
        return expanded.text[len(padding) :]
