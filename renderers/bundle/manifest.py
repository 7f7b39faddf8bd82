"""What a bundle says about itself."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from datetime import date, datetime, time
from functools import cached_property
from hashlib import sha256
from typing import Any

from renderers.config import Config, read_setting
from renderers.errors import TemplateError
from renderers.files.names import parse_file_name

FORMAT = "mailstudio-bundle"
#: Versions 2 and 3 each have more settings and conventions than an older release knows.
VERSION = 3

#: The other settings serve only the tools that work on a folder.
_UNPACKED_SETTINGS = ("helpers", "fixtures", "check", "lines", "strict_urls")
#: TOML's own types, which `[globals]` may hold and JSON lacks.
_MOMENTS: dict[str, type[date] | type[time]] = {"$datetime": datetime, "$date": date, "$time": time}


class BundleError(TemplateError):
    """A bundle cannot be written or opened."""


@dataclass(frozen=True, slots=True)
class Variant:
    """One email in one locale."""

    engine: str
    #: The file chosen for each of "html", "text" and "subject".
    parts: Mapping[str, str]
    #: The files that it is known to read, which leaves out includes with computed names.
    files: tuple[str, ...]
    required: tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    config: Config
    #: By email, then by locale.
    variants: Mapping[str, Mapping[str, Variant]]
    helpers: tuple[str, ...]
    #: The SHA-256 of each packed file.
    files: Mapping[str, str]
    #: The manifest as it is stored.
    encoded: bytes

    @cached_property
    def id(self) -> str:
        """The content hash of the whole bundle, since the manifest holds that of each file."""
        return sha256(self.encoded).hexdigest()

    @cached_property
    def emails(self) -> Mapping[str, frozenset[str]]:
        """The top-level variables that each email needs, whatever the locale."""
        return {
            name: frozenset.intersection(*(frozenset(v.required) for v in by_locale.values()))
            for name, by_locale in self.variants.items()
        }

    @cached_property
    def engines(self) -> tuple[str, ...]:
        """Those of the emails, and of their layouts and other parts."""
        variants = [one for by_locale in self.variants.values() for one in by_locale.values()]
        names = map(parse_file_name, {file for one in variants for file in one.files})
        by_name = {name.engine for name in names if name.engine}
        return tuple(sorted(by_name | {one.engine for one in variants}))


def encode_manifest(
    config: Config,
    variants: Mapping[str, Mapping[str, Variant]],
    helpers: set[str],
    files: Mapping[str, bytes],
) -> bytes:
    settings = {field.name: getattr(config, field.name) for field in fields(config)}
    settings |= {"from": settings.pop("sender"), "limits": asdict(config.limits)}
    settings["search_paths"] = [path.as_setting() for path in config.search_paths]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {
            key: value
            for key, value in settings.items()
            if value is not None and key not in _UNPACKED_SETTINGS
        },
        "helpers": sorted(helpers),
        "emails": {
            name: {locale: asdict(variant) for locale, variant in by_locale.items()}
            for name, by_locale in variants.items()
        },
        "files": {file: sha256(content).hexdigest() for file, content in sorted(files.items())},
    }
    # Keys are not sorted: a template can loop over a table of `[globals]`, in its own order.
    return json.dumps(document, indent=1, default=_encode_moment).encode()


def decode_manifest(encoded: bytes) -> Manifest:
    """Raises `BundleError` for a newer version, and any built-in error for a malformed one."""
    document = json.loads(encoded, object_hook=_decode_moment)
    if document["format"] != FORMAT:
        raise ValueError("its manifest is not a bundle's")
    if document["version"] not in range(1, VERSION + 1):
        raise BundleError(
            f"the bundle has format version {document['version']}, and this mailstudio reads "
            f"up to version {VERSION}. It is from a newer mailstudio: upgrade this one"
        )
    settings = {
        "sender" if key == "from" else key: read_setting(key, value)
        for key, value in document["settings"].items()
        if key not in _UNPACKED_SETTINGS
    }
    variants = {
        name: {
            locale: Variant(v["engine"], dict(v["parts"]), tuple(v["files"]), tuple(v["required"]))
            for locale, v in by_locale.items()
        }
        for name, by_locale in document["emails"].items()
    }
    helpers = tuple(map(str, document["helpers"]))
    return Manifest(Config(**settings), variants, helpers, dict(document["files"]), encoded)


def _encode_moment(value: object) -> dict[str, str]:
    for tag, kind in _MOMENTS.items():
        if isinstance(value, kind):
            return {tag: value.isoformat()}
    raise BundleError(
        f"a bundle cannot hold the {type(value).__name__} among the globals. "
        "Pass that one to the Renderer that opens the bundle"
    )


def _decode_moment(table: dict[str, Any]) -> Any:
    if len(table) == 1 and (tag := next(iter(table))) in _MOMENTS:
        return _MOMENTS[tag].fromisoformat(table[tag])
    return table
