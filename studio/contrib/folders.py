"""An application's template folders and catalogues, as one loader."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from renderers import FolderLoader
from renderers.inspection import OVERRIDDEN

_CATALOGUES = "_locales/"


def is_own(path: Path) -> bool:
    """Whether it is the application's, and not an installed package's."""
    return {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def find_catalogues(homes: Iterable[tuple[Path, str]]) -> dict[str, Path]:
    """The files of each folder and gettext domain, under names that keep their order."""
    found = {}
    for rank, (home, domain) in enumerate(homes):
        # The source of the application's own is read, so that an edit shows without compiling.
        for suffix in ("po", "mo") if is_own(home) else ("mo",):
            for file in home.glob(f"*/LC_MESSAGES/{domain}.{suffix}"):
                inside = file.relative_to(home).parent.as_posix()
                found[f"{_CATALOGUES}{inside}/{rank:03}-{home.parent.name}.{suffix}"] = file
    return found


class ApplicationLoader:
    """Of the files that have one name in several folders, the first is the one.

    Unless it is `live`, a file is read once, as the frameworks do in production.
    """

    def __init__(
        self, folders: Sequence[Path], homes: Sequence[tuple[Path, str]], live: bool
    ) -> None:
        self.folders = tuple(dict.fromkeys(folders))
        #: The folders of the catalogues, each with its gettext domain.
        self.homes = homes
        self.catalogues = catalogues = find_catalogues(homes)
        self._live = live
        self._loaders = [FolderLoader(folder) for folder in self.folders]
        self._catalogue_folders: dict[str, list[str]] = {"": [_CATALOGUES, OVERRIDDEN]}
        for name in catalogues:
            for end, character in enumerate(name, 1):
                if character == "/":
                    self._catalogue_folders.setdefault(name[:end], []).append(name)

    def files(self, folder: str) -> Iterator[str]:
        yield from self._catalogue_folders.get(folder, ())
        inside, depth = _without_overrides(folder)
        seen: dict[str, int] = {}
        for home in self.folders:
            for entry in os.scandir(home / inside) if (home / inside).is_dir() else ():
                name = entry.name + "/" * entry.is_dir()
                seen[name] = seen.get(name, 0) + 1
        yield from (folder + name for name, count in seen.items() if count > depth)
        if depth and not inside and depth < len(self.folders):
            yield folder + OVERRIDDEN

    def read(self, file: str) -> bytes:
        return self.path(file).read_bytes()

    def version(self, path: str) -> Hashable:
        if not self._live:
            return None
        if file := self.catalogues.get(path):
            return FolderLoader(file.parent).version(file.name)
        if path.count("/") > 1 and path in self._catalogue_folders:
            return None
        inside = _without_overrides(path)[0]
        return tuple(loader.version(inside) for loader in self._loaders)

    def path(self, file: str) -> Path:
        """Where a file is, or else where the application would keep it."""
        if file in self.catalogues:
            return self.catalogues[file]
        inside, depth = _without_overrides(file)
        found = [home / inside for home in self.folders if (home / inside).exists()]
        is_found = depth < len(found) and Path(file) != Path()
        return found[depth] if is_found else self.own_folder / file

    @property
    def own_folder(self) -> Path:
        return next(filter(is_own, self.folders), self.folders[0])


def _without_overrides(path: str) -> tuple[str, int]:
    return path.replace(OVERRIDDEN, ""), path.count(OVERRIDDEN)
