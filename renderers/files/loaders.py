"""Where templates come from."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from stat import S_ISLNK
from time import time_ns
from typing import Protocol, runtime_checkable

from renderers.errors import TemplateNotFoundError
from renderers.limits import Limits

#: File times move in ticks, so a file this young could change again without its time showing it.
_SETTLING_NS = 20_000_000


@runtime_checkable
class Loader(Protocol):
    """A source of files. A file is named `a/b.html`, a folder `a/`, and the root `""`.

    Any exception that a loader raises reaches the caller as `TemplateLoadError`.
    """

    def files(self, folder: str) -> Iterable[str]:
        """The full names of the files under `folder`. Others may be among them, and are ignored.

        A subfolder's files may be given as just the subfolder.
        """

    def read(self, file: str) -> str | bytes:
        """Text is used as it is. Bytes are an image, or UTF-8 as an editor saved it."""

    def version(self, path: str) -> Hashable:
        """Anything that changes when the file does, or when the folder gains or loses a file.

        Every render asks for the version of each path that its email depends on.
        """


class MemoryLoader:
    """Files in a mapping, by name. Later changes to the mapping are seen."""

    def __init__(self, files: Mapping[str, str | bytes]) -> None:
        self.mapping = files
        self._names: tuple[str, ...] = ()
        self._sorted: tuple[tuple[str, ...], list[str]] = ((), [])

    def files(self, folder: str) -> Iterable[str]:
        names, (known, in_order) = self._current_names(), self._sorted
        if names is not known:
            self._sorted = names, (in_order := sorted(names))
        return files_under(folder, in_order)

    def read(self, file: str) -> str | bytes:
        return self.mapping[file]

    def version(self, path: str) -> Hashable:
        return self.mapping.get(path) if path and path[-1] != "/" else self._current_names()

    def _current_names(self) -> tuple[str, ...]:
        # Every cached email holds on to this, so they share one object until it changes.
        names, known = tuple(self.mapping), self._names
        if names == known:
            return known
        self._names = names
        return names


def files_under(folder: str, in_order: Sequence[str]) -> Sequence[str]:
    """The names that start with `folder`, without a look at the others."""
    start = bisect_left(in_order, folder)
    return in_order[start : bisect_right(in_order, folder, start, key=lambda n: n[: len(folder)])]


class FolderLoader:
    """Files on disk. A symbolic link is followed only while it stays inside the root."""

    def __init__(self, root: str | os.PathLike[str], limits: Limits | None = None) -> None:
        self.root = Path(root).absolute()
        self._prefix = f"{self.root}{os.sep}"
        self._limits = limits or Limits()

    def files(self, folder: str) -> Iterable[str]:
        with os.scandir(self.root / folder) as entries:
            for entry in entries:
                if entry.is_symlink() and not self._may_follow(folder + entry.name):
                    continue
                if entry.is_dir():
                    yield f"{folder}{entry.name}/"
                elif entry.is_file():
                    yield folder + entry.name

    def read(self, file: str) -> bytes:
        if not self._may_follow(file):
            raise TemplateNotFoundError(f"{file} leads out of the template folder", phase="load")
        limits = self._limits
        # A character takes up to four bytes, and an image may be as large as the output.
        most = max(4 * limits.source_size, limits.output_size)
        with open(self._prefix + file, "rb", buffering=0) as stream:  # noqa: PTH123 (as below)
            if os.fstat(stream.fileno()).st_size <= most:
                return stream.readall()
        raise limits.exceeded("source_size", "the file is too large").at(file, phase="load")

    def version(self, path: str) -> Hashable:
        try:
            stat = os.stat(self._prefix + path)  # noqa: PTH116 (pathlib takes five times as long)
        except (FileNotFoundError, NotADirectoryError):
            return None
        modified = stat.st_mtime_ns
        if -_SETTLING_NS < time_ns() - modified < _SETTLING_NS:
            return time_ns()
        return modified, stat.st_ctime_ns, stat.st_size, stat.st_ino

    def _is_direct(self, file: str) -> bool:
        """It only leads down, and through no link. Far quicker to tell than where it ends."""
        path = self._prefix
        for name in file.split("/"):
            if name == os.pardir or os.sep in name:
                return False
            try:
                stat = os.lstat(path := path + name)
            except OSError:
                return False
            # Windows has other links too, such as junctions.
            if S_ISLNK(stat.st_mode) or getattr(stat, "st_reparse_tag", None):
                return False
            path += os.sep
        return True

    def _may_follow(self, file: str) -> bool:
        if self._is_direct(file):
            return True
        root, target = os.path.realpath(self.root), os.path.realpath(self._prefix + file)
        if not Path(target).is_relative_to(root):
            return False
        # Kubernetes mounts each file as a link into a folder such as `..data`.
        parts = Path(target).relative_to(root).parts
        hidden = any(part.startswith(".") and not part.startswith("..") for part in parts)
        passed = (Path(os.path.realpath(self.root / folder)) for folder in Path(file).parents)
        return not hidden and not any(folder.is_relative_to(target) for folder in passed)
