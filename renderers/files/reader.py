"""Reading through a loader, and remembering what was read so that a change can be noticed."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from renderers.cache import Cache
from renderers.errors import TemplateError, TemplateLoadError, TemplateSyntaxError
from renderers.files.loaders import Loader
from renderers.files.names import FileName, Naming, folder_of, parse_file_name
from renderers.files.pairing import pair_up, without_last_word
from renderers.limits import Limits
from renderers.skeleton import well_formed


@dataclass(frozen=True)
class Listing:
    """What stands directly in one folder, dotfiles aside."""

    by_stem: Mapping[str, tuple[FileName, ...]]
    folders: frozenset[str]

    @cached_property
    def files(self) -> list[FileName]:
        return [name for names in self.by_stem.values() for name in names]

    @cached_property
    def paired(self) -> Mapping[str, FileName]:
        """By file, those that are parts of an email with a shorter name, as if they bore it."""
        return pair_up(self.by_stem)

    @cached_property
    def as_paired(self) -> list[FileName]:
        """All its files, each under the name that pairing gives it."""
        return [self.paired.get(name.file, name) for name in self.files]

    def parts_of(self, stem: str) -> list[FileName]:
        """The files of the email `stem`. A paired body also answers to its own name."""
        parts = [*self.by_stem.get(stem, ()), *self._paired_by_stem.get(stem, ())]
        parts = parts if any(name.is_template for name in parts) else self._bodies_under(stem)
        if any(name.part == "subject" for name in parts):
            return parts
        paired = filter(None, (self.paired.get(name.file) for name in parts))
        emails = {name.stem for name in paired if name.part != "subject"}
        others = (name for email in emails for name in self._paired_by_stem[email])
        return [*parts, *(name for name in others if name.part == "subject")]

    def _bodies_under(self, stem: str) -> list[FileName]:
        """`login-body-html` and `login-body-text` are `login`'s, and answer to `login-body` too."""
        email = self._paired_by_stem.get(without_last_word(stem), ())
        return [name for name in email if name.file.rpartition("/")[2].startswith(stem)]

    @cached_property
    def _paired_by_stem(self) -> Mapping[str, list[FileName]]:
        by_stem: dict[str, list[FileName]] = {}
        for name in self.paired.values():
            by_stem.setdefault(name.stem, []).append(name)
        return by_stem

    def starting_with(self, stem: str) -> list[FileName]:
        """The files whose stem goes on after `stem` and a dot."""
        stems = self._sorted_stems
        found = stems[bisect_left(stems, f"{stem}.") : bisect_left(stems, f"{stem}/")]
        return [name for one in found for name in self.by_stem[one]]

    @cached_property
    def _sorted_stems(self) -> list[str]:
        return sorted(self.by_stem)


_NOTHING = Listing({}, frozenset())
#: A backslash, a control character, or a byte that is not UTF-8: no name can ask for such a file.
_UNNAMEABLE = re.compile(r"[\\\0-\x1f\ud800-\udfff]")


def decode(file: str, content: str | bytes) -> str:
    """Bytes as an editor saved them: UTF-8, perhaps with a BOM and other line ends."""
    if isinstance(content, str):
        return content
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TemplateSyntaxError(
            "the file is not UTF-8. Save it again with that encoding",
            file=file,
            line=content.count(b"\n", 0, error.start) + 1,
            phase="load",
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class Reader:
    """Reads files for one task. `listings` is shared by the readers of one renderer."""

    def __init__(
        self,
        loader: Loader,
        limits: Limits,
        locales: tuple[str, ...] = (),
        listings: Cache[tuple[Hashable, Listing]] | None = None,
        naming: Naming | None = None,
    ) -> None:
        self.loader = loader
        self._never_changes = getattr(loader, "never_changes", False) is True
        self.limits = limits
        self.locales = locales
        self.naming = naming or Naming()
        self._shared = listings or Cache(2)
        self._listings: dict[str, Listing] = {}
        # A list, since one thread may add to it while another walks it.
        self._versions: list[tuple[str, Hashable]] = []
        self._watched: set[str] = set()

    @property
    def files_read(self) -> tuple[str, ...]:
        return tuple(path for path, _ in self._versions if path != folder_of(path))

    def is_current(self) -> bool:
        if self._never_changes:
            return True
        version = self.loader.version
        try:
            for path, seen in self._versions:
                if version(path) != seen:
                    return False
        except Exception as error:
            raise _outage(path, error) from error
        return True

    def listing(self, folder: str) -> Listing:
        if folder in self._listings:
            return self._listings[folder]
        # Asking the parent first spares every later render a look at folders that do not exist.
        if folder and folder not in self.listing(folder_of(folder[:-1])).folders:
            return _NOTHING
        try:
            version = self._watch(folder)
            known = self._shared.get(folder)
            if known is None or known[0] != version:
                listing = self._list(folder)
                known = self._shared.put(folder, (version, listing), len(listing.by_stem) + 1)
        except TemplateError:
            raise
        except Exception as error:
            raise _outage(folder, error) from error
        self._listings[folder] = known[1]
        return known[1]

    def walk(self, folder: str = "") -> Iterator[FileName]:
        """Every file under `folder`, in order."""
        listing = self.listing(folder)
        yield from listing.files
        for child in sorted(listing.folders):
            if child not in (f"{folder}node_modules/", f"{folder}__pycache__/"):
                yield from self.walk(child)

    def content(self, file: str) -> str | bytes:
        try:
            self._watch(file)
            content = self.loader.read(file)
            # Database drivers give a memoryview or a bytearray for a binary column.
            return content if isinstance(content, str | bytes) else bytes(memoryview(content))
        except TemplateError:
            raise
        except Exception as error:
            raise _outage(file, error) from error

    def text(self, file: str, room: int = 1) -> str:
        """The file may be `room` times as long as a template."""
        text = decode(file, self.content(file))
        if len(text) > room * self.limits.source_size:
            raise self.limits.exceeded("source_size", "the file is too long").at(file, phase="load")
        return well_formed(text)

    def data(self, file: str) -> bytes:
        content = self.content(file)
        return content.encode() if isinstance(content, str) else content

    def _watch(self, path: str) -> Hashable:
        # Taken before the read, so that a change in between shows as a change.
        version = self.loader.version(path)
        if path not in self._watched:
            self._versions.append((path, version))
            self._watched.add(path)
        return version

    def _list(self, folder: str) -> Listing:
        by_stem: dict[str, tuple[FileName, ...]] = {}
        folders = set()
        for path in sorted(self.loader.files(folder)):
            child, slash, _ = path.removeprefix(folder).partition("/")
            if not path.startswith(folder) or child[:1] in "." or _UNNAMEABLE.search(child):
                continue
            if slash:
                folders.add(f"{folder}{child}/")
            else:
                name = parse_file_name(path, self.locales)
                by_stem[name.stem] = (*by_stem.get(name.stem, ()), name)
        return Listing(by_stem, frozenset(folders))


def _outage(path: str, error: Exception) -> TemplateLoadError:
    return TemplateLoadError(
        f"the loader failed: {type(error).__name__}: {error}", file=path or None, phase="load"
    )
