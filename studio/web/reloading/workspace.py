"""The project's renderer, opened again whenever its config, helpers or Python fixtures change."""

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
from studio.display.images import LocalImages
from studio.project.folder import OpenedProject, Project

_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
#: One of these changes when a package is installed, whichever tool does it.
_PACKAGE_RECORDS = ("node_modules", "node_modules/.package-lock.json", "node_modules/.modules.yaml")


class Workspace:
    """Holds the current renderer, and knows which Python files it was made from."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.root = project.root.absolute()
        self._lock = threading.Lock()
        self._opened: OpenedProject | None = None
        #: The application's own modules that the helpers and fixtures brought in, by name.
        self._modules: dict[str, Path] = {}
        self._imported: set[str] = set()
        self._settings: list[Path] = []
        self._seen: tuple[Hashable, ...] = ()

    def opened(self) -> OpenedProject:
        """Raises `TemplateError` for as long as no email at all can be shown."""
        with self._lock:
            if self._opened is None or self.settings_version() != self._seen:
                self._opened = None
                self._opened = self._open()
            elif len(sys.modules) != len(self._imported):
                self._follow_late_imports()
            return self._opened

    def renderer(self) -> Renderer:
        return self.opened().renderer

    def guess_again(self) -> None:
        """Open the folder afresh when it is next needed."""
        self._seen = ()

    def reader(self) -> Reader:
        """The folder's files, even while it cannot be opened."""
        if opened := self._opened:
            return opened.renderer.reader()
        return Reader(FolderLoader(self.root), Limits())

    def path(self, file: str) -> Path:
        """Where a file is that the renderer, an error or a finding names."""
        return Path(file) if Path(file).is_absolute() else self.project.path(file).absolute()

    def local_name(self, file: str) -> str:
        """A Python file's name from the root, if it is inside that."""
        path = Path(file)
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else file

    def label(self, file: str) -> str:
        return self.project.label(self.local_name(file))

    def local_images(self) -> LocalImages:
        """Even while the folder cannot be opened."""
        uploads = self._opened.renderer.config.asset_base_url if self._opened else None
        return LocalImages(self.project, self.reader(), uploads)

    def settings_version(self) -> tuple[Hashable, ...]:
        """Changes with any file that the renderer read when it was opened, wherever that is."""
        return (self.project.version(), *map(_version, self._settings))

    def _open(self) -> OpenedProject:
        for name in self._modules:
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        self._remember(self._config_files())
        homes = (self.root, *self.root.parents)
        self._remember(home / file for home in homes for file in _PACKAGE_RECORDS)
        self._seen = self.settings_version()
        known = set(sys.modules)
        # Cached bytecode would litter the folder, and hides a second save within one second.
        wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            opened = self.project.open_leniently()
            for problem in opened.problems:
                self._remember(_files_behind(problem))
            return opened
        except OSError as error:
            raise TemplateError(f"cannot read {error.filename}: {error.strerror}") from error
        finally:
            sys.dont_write_bytecode = wrote_bytecode
            self._imported = set(sys.modules)
            self._follow(own_modules(self._imported - known))

    def _follow_late_imports(self) -> None:
        """A helper or a fixture may import a module only when it is called."""
        known, self._imported = self._imported, set(sys.modules)
        homes = {path.parent for path in self._modules.values()}
        late = own_modules(self._imported - known).items()
        self._follow({name: path for name, path in late if not homes.isdisjoint(path.parents)})

    def _follow(self, modules: dict[str, Path]) -> None:
        self._modules |= modules
        self._remember(self._modules.values())
        # Versions from before the import, where known: a save during it is then a change.
        self._seen += self.settings_version()[len(self._seen) :]

    def _config_files(self) -> list[Path]:
        given = [self.project.config_file] if self.project.config_file else []
        if not self.root.is_dir():
            return [self.root, *given]
        spellings = (path for path in self.root.iterdir() if path.name.lower() == CONFIG_FILE)
        return given or [self.path(CONFIG_FILE), *spellings]

    def _remember(self, files: Iterable[Path]) -> None:
        self._settings = list(dict.fromkeys((*self._settings, *files)))


def _files_behind(problem: TemplateError) -> list[Path]:
    """The modules of a failed import, which are in no `sys.modules` but must be watched."""
    cause = problem.__cause__
    frames = traceback.extract_tb(cause.__traceback__) if cause else ()
    files = [*(frame.filename for frame in frames), getattr(cause, "filename", None) or ""]
    return [Path(file).absolute() for file in files if _is_own(str(file))]


def own_modules(names: Iterable[str]) -> dict[str, Path]:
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
