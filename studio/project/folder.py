"""A template folder as the command line names it."""

import json
import re
import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Self

from renderers import FolderLoader, Renderer, TemplateError
from renderers.config import CONFIG_FILE, Config, own_config, parse_config
from renderers.helpers import helpers_file, import_helpers
from renderers.inspection import ENGINES, decode, missing_search_paths
from studio.project.web_pages import text_of

#: The settings that can fail when a folder is opened, and not only when the config is read.
_OPENED = ("helpers", "fixtures", "translations", "search_paths")


@dataclass(frozen=True, slots=True)
class OpenedProject:
    """A folder opened for looking at, whatever its config lacks or gets wrong."""

    renderer: Renderer
    #: Lines for the config, which the renderer follows as if they stood there.
    guesses: tuple[str, ...] = ()
    #: What it goes without: wrong settings, and helpers or fixtures that cannot be imported.
    problems: tuple[TemplateError, ...] = ()


@dataclass(frozen=True)
class Project:
    """Where the templates are, with the options that a command was given."""

    #: A folder, or a bundle file.
    root: Path
    engine: str | None = None
    #: "module:attribute", added to the config's helpers.
    helpers: str | None = None
    #: Read in place of the folder's own mailstudio.toml.
    config_file: Path | None = None
    #: Its Python modules belong to a running framework, and cannot be imported a second time.
    is_application: ClassVar[bool] = False

    @property
    def folders(self) -> tuple[Path, ...]:
        """All that hold its templates."""
        return (self.root,)

    def path(self, file: str) -> Path:
        """Where one of the renderer's files is, or would be written."""
        return self.root / file

    def owns(self, file: str) -> bool:
        """Whether tools may write this file. One in an installed package is not theirs."""
        return True

    def label(self, file: str) -> str:
        """What people call one of the renderer's files."""
        return file

    def static_file(self, path: str) -> Path | None:
        """The file that an application serves at a URL's path."""
        return None

    def version(self) -> Hashable:
        """Changes when there are files that only a newly opened renderer would find."""
        return None

    def relocated(self, move: Callable[[Path], Path]) -> Self:
        """The same project in another copy of its files."""
        config_file = self.config_file and move(self.config_file)
        kept = config_file if config_file and config_file.exists() else self.config_file
        return replace(self, root=move(self.root), config_file=kept)

    @property
    def has_config(self) -> bool:
        beside = self.path(CONFIG_FILE).parent.glob("*")
        return bool(self.config_file) or any(path.name.lower() == CONFIG_FILE for path in beside)

    def open(self) -> Renderer:
        """A new renderer, with the config and the helpers as they are now. It guesses nothing."""
        return self._open(self._config(None), self.helpers)

    def open_leniently(self) -> OpenedProject:
        if not self.root.is_dir():
            return OpenedProject(self.open())
        problems: list[TemplateError] = []
        try:
            config = self._config(problems) or Config()
        except TemplateError as error:
            config, problems = Config(), [error]
        helpers = self.helpers
        while True:
            try:
                renderer = self._open(config, helpers)
                renderer.python_fixtures()
                return self._guess(renderer, tuple(problems))
            except TemplateError as error:
                key = error.name or ""
                if key in _OPENED and getattr(config, key) != getattr(Config(), key):
                    config = replace(config, **{key: getattr(Config(), key)})
                elif helpers:
                    helpers = None
                else:
                    raise
                problems.append(error)

    def write_down(self, lines: Sequence[str]) -> Path:
        """Add settings to the config. They go first, where no table can claim them."""
        file = self.config_file or self.path(CONFIG_FILE)
        rest = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
        ending = "\r\n" if "\r\n" in rest else "\n"
        text = ending.join([*lines, rest])
        parse_config(file.name, text)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        return file

    def _guess(self, renderer: Renderer, problems: tuple[TemplateError, ...]) -> OpenedProject:
        config, guesses = renderer.config, []
        is_open = not self.engine and "engine" not in config.lines
        if is_open and (engine := _likely_engine(renderer, self.root)):
            config = replace(config, engine=engine)
            guesses.append(setting("engine", engine))
        if "search_paths" not in config.lines and (
            paths := missing_search_paths(renderer.reader(), config)
        ):
            config = replace(config, search_paths=paths)
            guesses.append(setting("search_paths", [path.as_setting() for path in paths]))
        guessed = renderer.copy(config=config) if guesses else renderer
        return OpenedProject(guessed, tuple(guesses), problems)

    def _renderer(self, **options: Any) -> Renderer:
        return Renderer(self.root, **options)

    def _open(self, config: Config | None, reference: str | None) -> Renderer:
        # As Flask and Celery do, so that `myapp.mail:HELPERS` is found without installing it.
        if "" not in sys.path:
            sys.path.append("")
        helpers = {}
        if config and self.config_file:
            config = with_modules_in(self.config_file.parent, with_modules_in(self.root, config))
        if reference:
            helpers = import_helpers(reference, self._home_of(reference))
        # Whoever names a bundle here trusts it as they would a folder, whose programs are run too.
        return self._renderer(engine=self.engine, helpers=helpers, config=config, allow_code=True)

    def _config(self, problems: list[TemplateError] | None) -> Config | None:
        """None for a bundle, which has its own."""
        if self.config_file:
            file = str(self.config_file)
            return parse_config(file, decode(file, self.config_file.read_bytes()), problems)
        return own_config(FolderLoader(self.root), problems) if self.root.is_dir() else None

    def _home_of(self, reference: str) -> Path | None:
        homes = (self.root, self.config_file and self.config_file.parent, Path.cwd())
        return next((home for home in homes if home and helpers_file(reference, home)), None)


def with_modules_in(folder: Path, config: Config) -> Config:
    """`config`, with its helpers and fixtures named by their files if those are in `folder`."""

    def located(reference: str | None) -> str | None:
        file = reference and helpers_file(reference, folder)
        return f"{file}:{reference.rpartition(':')[2]}" if reference and file else reference

    return replace(config, helpers=located(config.helpers), fixtures=located(config.fixtures))


def _likely_engine(renderer: Renderer, root: Path) -> str | None:
    if other := renderer.other_engine():
        return other.engine
    # Simple templates are valid in both languages, but only Django calls `user.get_full_name`.
    homes = (root.resolve(), *root.resolve().parents[:3])
    if find_spec("django") and any((home / "manage.py").is_file() for home in homes):
        texts = (text_of(renderer.reader(), email.files) for email in renderer.emails())
        if not any(re.search(ENGINES["jinja"].syntax.telltale, text) for text in texts):
            return "django"
    return None


def setting(key: str, value: Any) -> str:
    """A line of the config, for text and for lists and tables of it."""
    return f"{toml_key(key)} = {_toml(value)}"


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.A) else _toml(key)


def _toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(setting(key, item) for key, item in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)
