"""The project's renderer, opened again whenever its config or its helpers change."""

import importlib
import sys
import sysconfig
import threading
import traceback
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from renderers import FolderLoader, Limits, Renderer, TemplateError
from renderers.config import CONFIG_FILE
from renderers.inspection import Reader
from studio.project import Project

_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
#: One of these changes when a package is installed, whichever tool does it.
_PACKAGE_RECORDS = ("node_modules", "node_modules/.package-lock.json", "node_modules/.modules.yaml")


class Workspace:
    """Holds the current renderer, and knows which Python files it was made from."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.root = project.root.absolute()
        self._lock = threading.Lock()
        self._renderer: Renderer | None = None
        #: The application's own modules that the helpers brought in, by name.
        self._modules: dict[str, Path] = {}
        self._settings: list[Path] = []
        self._seen: Hashable = None

    def renderer(self) -> Renderer:
        """Raises `TemplateError` for as long as the config or the helpers are broken."""
        with self._lock:
            if self._renderer is None or self.settings_version() != self._seen:
                self._renderer = None
                self._renderer = self._open()
            return self._renderer

    def reader(self) -> Reader:
        """The folder's files, even while it cannot be opened."""
        if renderer := self._renderer:
            return renderer.reader()
        return Reader(FolderLoader(self.root), Limits())

    def settings_version(self) -> tuple[Hashable, ...]:
        """Changes with any file that the renderer read when it was opened, wherever that is."""
        return tuple(map(_version, self._settings))

    def _open(self) -> Renderer:
        for name in self._modules:
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        self._remember(self._config_files())
        homes = (self.root, *self.root.parents)
        self._remember(home / file for home in homes for file in _PACKAGE_RECORDS)
        self._seen = before = self.settings_version()
        known = set(sys.modules)
        # Cached bytecode would litter the folder, and hides a second save within one second.
        wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            return self._project.open()
        except TemplateError as error:
            self._blame_code(error, error.__cause__)
            raise
        except SystemExit as cause:  # As an application's settings do when one is missing.
            exited = TemplateError(f"the helpers called sys.exit({cause.code!r})", phase="load")
            self._blame_code(exited, cause)
            raise exited from cause
        except OSError as error:
            raise TemplateError(f"cannot read {error.filename}: {error.strerror}") from error
        finally:
            sys.dont_write_bytecode = wrote_bytecode
            self._modules = _own_modules(set(sys.modules) - known) | self._modules
            self._remember(self._modules.values())
            # Versions from before the import, where known: a save during it is then a change.
            self._seen = before + self.settings_version()[len(before) :]

    def _config_files(self) -> list[Path]:
        given = [self._project.config_file] if self._project.config_file else []
        if not self.root.is_dir():
            return [self.root, *given]
        spellings = (path for path in self.root.iterdir() if path.name.lower() == CONFIG_FILE)
        return given or [self.root / CONFIG_FILE, *spellings]

    def _remember(self, files: Iterable[Path]) -> None:
        self._settings = list(dict.fromkeys((*self._settings, *files)))

    def _blame_code(self, error: TemplateError, cause: BaseException | None) -> None:
        """Point a failed import at its line of Python, and watch for that file to be mended."""
        frames = traceback.extract_tb(cause.__traceback__) if cause else ()
        places = [(frame.filename, frame.lineno) for frame in frames][1:]
        if isinstance(cause, SyntaxError) and cause.filename:
            places.append((cause.filename, cause.lineno))
        own = [(Path(file).absolute(), line) for file, line in places if _is_own(file)]
        self._remember(path for path, _ in own)
        if own:
            path, line = own[-1]
            inside = path.is_relative_to(self.root)
            error.at(path.relative_to(self.root).as_posix() if inside else str(path), line)


def _own_modules(names: Iterable[str]) -> dict[str, Path]:
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
    return {name: Path(file).absolute() for name, file in files.items() if file and _is_own(file)}


def _is_own(file: str) -> bool:
    """The application's code: neither a library nor the studio itself."""
    ours = (Path(sys.modules[name].__path__[0]) for name in ("renderers", "studio"))
    return (
        file.endswith(".py")
        and not file.startswith(_INSTALLED)
        and "site-packages" not in file
        and not any(map(Path(file).is_relative_to, ours))
    )


def _version(path: Path) -> Hashable:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_mtime_ns, stat.st_size, stat.st_ino
    return None
