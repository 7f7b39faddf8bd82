"""Templates that are programs, as the JavaScript engines' are. They read other files themselves."""

from collections.abc import Callable
from typing import Any, cast

from renderers.engines import ENGINES
from renderers.engines.compiler import TemplateCompiler, located
from renderers.engines.outline import Outline
from renderers.engines.protocol import Files, Program, Source, Template
from renderers.errors import TemplateError


class Linker:
    """Compiles for one email in one locale: a program against its `files`, others as they are."""

    def __init__(self, compiler: TemplateCompiler, files: Files) -> None:
        self.programs: dict[Source, Program] = {}
        self._compiler = compiler
        self._files = files

    def compile(self, source: Source) -> Template:
        if not ENGINES[source.engine].runs_code:
            return self._compiler.compile(source)
        if source not in self.programs:
            program = cast(Program, self._compiler.compile(source))
            try:
                self.programs[source] = program.link(self._files)
            except TemplateError as error:
                raise located(error, source) from None
        return self.programs[source]

    def outline(self, source: Source, template: Template) -> Outline:
        # A program's outline covers the files that it took in, so its source does not settle it.
        is_program = ENGINES[source.engine].runs_code
        return template.outline() if is_program else self._compiler.outline(source)

    def exported(self, source: Source, key: str) -> Template | None:
        """What a module has in place of "subject" or "preheader" in front matter."""
        if not ENGINES[source.engine].import_suffixes:
            return None
        return cast(Program, self.compile(source)).exported(key)

    def sample(self, source: Source) -> dict[str, Any]:
        return cast(Program, self.compile(source)).sample()

    def packed(self, read: Callable[[str], str]) -> dict[str, str]:
        """By file, what a bundle holds in place of a module: its front matter and compiled code."""
        return {
            source.file: "\n".join([*read(source.file).split("\n")[: source.first_line - 1], code])
            for source, program in tuple(self.programs.items())
            if (code := program.packed) is not None
        }
