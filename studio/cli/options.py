"""Arguments and options that several commands share."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from renderers import MissingVariableError, RenderedEmail, Renderer
from renderers.inspection import ENGINES, decode, parse_context
from renderers.suggestions import did_you_mean
from studio.project.folder import Project
from studio.samples.links import SAMPLE_LINKS

Command = Callable[..., Any]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def folder_options(required: bool = False) -> Callable[[Command], Command]:
    """[DIR], --engine, --helpers and --config, which reach the command as `project`.

    `required` says that a required argument follows, which a single one is then taken for.
    """

    def decorate(command: Command) -> Command:
        @click.argument(
            "root",
            metavar="[DIR]",
            type=click.Path(exists=True, path_type=Path),
            required=False,
            nargs=-1 if required else 1,
            callback=_at_most_one if required else None,
        )
        @click.option(
            "--engine",
            metavar="NAME",
            help=f"The engine of files whose name gives none: {', '.join(ENGINES.known)}.",
        )
        @click.option("--helpers", metavar="MODULE:ATTR", help="A dict of helper functions.")
        @click.option("--config", type=_FILE, help="Use this in place of DIR/mailstudio.toml.")
        @functools.wraps(command)
        def with_project(
            root: Path | None,
            engine: str | None,
            helpers: str | None,
            config: Path | None,
            **rest: Any,
        ) -> Any:
            # `manage.py mailstudio` and `flask mailstudio` bring their application's templates.
            given = None if root else click.get_current_context().find_object(Project)
            project = given or Project(root or default_folder())
            options = {"engine": engine, "helpers": helpers, "config_file": config}
            chosen: dict[str, Any] = {key: value for key, value in options.items() if value}
            return command(project=replace(project, **chosen), **rest)

        return with_project

    return decorate


def _at_most_one(_: click.Context, __: click.Parameter, roots: tuple[Path, ...]) -> Path | None:
    if len(roots) > 1:
        raise click.BadParameter("give one folder")
    return roots[0] if roots else None


@contextmanager
def opened_leniently(project: Project) -> Iterator[Renderer]:
    """Open a folder to look at it. A wrong setting fails the command, but only after its work."""
    opened = project.open_leniently()
    for problem in opened.problems:
        click.ClickException(str(problem)).show()
    if opened.guesses:
        note(f"guessed {' and '.join(opened.guesses)}. To write that down: mailstudio adopt")
    yield opened.renderer
    if opened.problems:
        sys.exit(1)


def note(text: str) -> None:
    click.secho(f"Note: {text}", fg="yellow", err=True)


def default_folder() -> Path:
    """`emails`, which `init` makes, or else the current folder."""
    return Path("emails") if Path("emails").is_dir() else Path()


@dataclass(frozen=True, slots=True)
class Sample:
    """One email with one context, as the command line chose them."""

    name: str
    locale: str | None
    fixture: str | None
    data: str | None

    def render(self, renderer: Renderer) -> RenderedEmail:
        """With no stand-ins, except for the links that only a worker can make."""
        context, links = self._context(renderer), dict[str, str]()
        while True:
            try:
                return renderer.render(self.name, {**(context or {}), **links}, self.locale)
            except MissingVariableError as error:
                if error.name in SAMPLE_LINKS.keys() - links:
                    links[error.name] = SAMPLE_LINKS[error.name]
                    continue
                if context is None:
                    error.message += f". {self.name} has no fixture: give values with --data FILE"
                raise

    def preview(self, renderer: Renderer) -> RenderedEmail:
        """With a draft if there is no fixture, and stand-ins for what is missing. It says so."""
        from studio.samples.drafts import draft
        from studio.samples.previews import preview

        context = self._context(renderer)
        if context is None:
            context = draft(renderer, self.name).context
            if context:
                note(
                    f"{self.name} has no fixture, so its values are made up. Give yours with --data"
                )
        shown = preview(renderer, self.name, context, self.locale)
        for stand_in in shown.stand_ins:
            # A script that gives its own values must not get an email that lacks one.
            if self.data and stand_in.kind == "object":
                raise stand_in.error
            if self.data and stand_in.kind == "variable":
                raise click.ClickException(f"the data lacks {stand_in}")
            note(f"a stand-in shows for {stand_in}. {stand_in.advice}")
        return shown.email

    def _context(self, renderer: Renderer) -> dict[str, Any] | None:
        if self.data:
            content = sys.stdin.buffer.read() if self.data == "-" else Path(self.data).read_bytes()
            return parse_context(self.data, decode(self.data, content))
        fixtures = renderer.fixtures(self.name, self.locale)
        for fixture in fixtures:
            if self.fixture in (None, fixture.name, fixture.file, Path(fixture.file).name):
                return renderer.read_fixture(fixture)
        if self.fixture is None:
            return None
        renderer.describe(self.name)  # If it is the email that is missing, say that instead.
        names = [fixture.name for fixture in fixtures]
        hint = did_you_mean(self.fixture, names) or f" It has: {', '.join(names) or 'none'}."
        raise click.UsageError(f"{self.name} has no fixture {self.fixture!r}.{hint}")


def sample_options(command: Command) -> Command:
    """NAME, --locale, --fixture and --data, which reach the command as `sample`."""

    @click.argument("name")
    @click.option("--locale", help="Such as de or pt-BR. By default, the folder's own.")
    @click.option("--fixture", help="The sample context to use. By default, the first.")
    @click.option(
        "--data",
        type=click.Path(exists=True, dir_okay=False, allow_dash=True),
        help="A JSON or YAML file with the context, or - for JSON on standard input.",
    )
    @functools.wraps(command)
    def with_sample(
        name: str, locale: str | None, fixture: str | None, data: str | None, **rest: Any
    ) -> Any:
        if fixture and data:
            raise click.UsageError("give --fixture or --data, not both")
        return command(sample=Sample(name, locale, fixture, data), **rest)

    return with_sample
