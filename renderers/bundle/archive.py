"""A bundle's zip file: reading it with every check, and writing it atomically."""

import os
import zipfile
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from renderers.bundle.manifest import BundleError, Manifest, decode_manifest
from renderers.files.loaders import files_under
from renderers.files.names import IMAGE_TYPES
from renderers.limits import MIB

MANIFEST = "manifest.json"
FILES = "files/"
MAX_BYTES = 256 * MIB


@dataclass(frozen=True)
class Bundle:
    """A `Loader` over a bundle's files. They are in memory, so the file may be replaced."""

    manifest: Manifest
    contents: Mapping[str, bytes]
    #: So a render need not ask for any version.
    never_changes = True

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self.contents)

    def files(self, folder: str) -> Iterable[str]:
        return files_under(folder, self._in_order)

    def read(self, file: str) -> str | bytes:
        content = self.contents[file]
        return content if is_image(file) else content.decode()

    def version(self, path: str) -> Hashable:
        return None


def is_image(file: str) -> bool:
    return file.rpartition(".")[2].lower() in IMAGE_TYPES


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    with _opened(path) as archive:
        return decode_manifest(archive.read(MANIFEST))


def read_bundle(path: str | os.PathLike[str]) -> Bundle:
    with _opened(path) as archive:
        manifest = decode_manifest(archive.read(MANIFEST))
        if len(archive.namelist()) != len(manifest.files) + 1:
            raise ValueError("its files are not those that its manifest lists")
        contents = {file: archive.read(FILES + file) for file in manifest.files}
        for file, content in contents.items():
            if sha256(content).hexdigest() != manifest.files[file]:
                raise ValueError(f"{file} is not what was exported")
    return Bundle(manifest, contents)


def write_bundle(bundle: Bundle, path: str | os.PathLike[str]) -> None:
    entries = {MANIFEST: bundle.manifest.encoded}
    entries |= {FILES + file: content for file, content in sorted(bundle.contents.items())}
    target = Path(path)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            # Stored, not deflated: builds of zlib differ, and the bytes must not.
            with zipfile.ZipFile(stream, "w") as archive:
                for name, content in entries.items():
                    entry = zipfile.ZipInfo(name)
                    entry.create_system, entry.external_attr = 3, 0o100644 << 16
                    archive.writestr(entry, content)
            _check_size(stream.tell())
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise BundleError(f"cannot write the bundle: {error.strerror}", file=str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[zipfile.ZipFile]:
    try:
        size = Path(path).stat().st_size
    except OSError as error:
        raise BundleError(f"cannot open the bundle: {error.strerror}", file=str(path)) from error
    try:
        _check_size(size)
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(entry.file_size for entry in archive.infolist()))
            # These two stop at the declared size; the others unpack a whole block at once.
            methods = {entry.compress_type for entry in archive.infolist()}
            if not methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise ValueError("it is compressed in an unknown way")
            yield archive
    except BundleError as error:
        raise error.at(str(path), phase="load") from None
    except Exception as error:  # Damage shows as anything from BadZipFile to KeyError.
        raise BundleError(
            f"this is not a bundle, or it is damaged or cut short ({error}). Export it again",
            file=str(path),
            phase="load",
        ) from error


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BundleError(f"the bundle is too large: over {MAX_BYTES // MIB} MiB")
