"""`mailstudio.toml`, and the settings that a renderer works with."""

import posixpath
import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from renderers.cache import Cache
from renderers.email import check_name
from renderers.engines import ENGINES
from renderers.errors import TemplateError, TemplateSyntaxError
from renderers.files.loaders import Loader
from renderers.files.names import CONFIG_FILE as CONFIG_FILE
from renderers.files.names import Naming, SearchPath, is_data_or_code
from renderers.files.reader import Listing, Reader
from renderers.limits import Limits
from renderers.locales import normalize
from renderers.location import line_at
from renderers.markdown.theme import Theme
from renderers.suggestions import did_you_mean

_TYPES: dict[str, type] = {
    "engine": str,
    "default_locale": str,
    "locales": list,
    "translations": str,
    "from": str,
    "reply_to": str,
    "asset_base_url": str,
    "text": str,
    "strict": bool,
    "allow_unescaped": bool,
    "helpers": str,
    "fixtures": str,
    "layout": str,
    "search_paths": list,
    "exclude": list,
    "emails": dict,
    "aliases": dict,
    "minify": bool,
    "link_parameters": dict,
    "jinja": dict,
    "markdown": dict,
    "globals": dict,
    "limits": dict,
    "check": dict,
}
_TYPE_NAMES = {str: "text", list: "a list of texts", bool: "true or false", dict: "a table"}
_CHOICES: dict[str, Collection[str]] = {"engine": ENGINES, "text": ("plain", "markdown")}
#: For a table of plain values: their type, and its keys if they are fixed.
_TABLES: dict[str, tuple[type, tuple[str, ...]]] = {
    "link_parameters": (str, ()),
    "aliases": (str, ()),
    "jinja": (bool, ("trim_blocks", "lstrip_blocks")),
    "markdown": (str, ("name", "logo", "color", "footer")),
}
_EMAIL_KEYS = ("subject", "html", "text", "engine")

# A tenant's config is parsed in the application's process, and tomllib takes time and memory in the
# square of the parts of a dotted key.
_MAX_SIZE = 2**17
_LONG_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}"""


@dataclass(frozen=True, slots=True)
class Config:
    """The settings of a template folder. docs/templates.md describes each."""

    engine: str = "jinja"
    default_locale: str = "en"
    locales: tuple[str, ...] = ()
    #: A folder of catalogues, besides `_locales`.
    translations: str = "translations"
    sender: str | None = None
    reply_to: str | None = None
    asset_base_url: str | None = None
    text: str = "plain"
    strict: bool = True
    #: No key of the file. `check` turns it off to see past a link that a strict render refuses.
    strict_urls: bool = True
    allow_unescaped: bool = False
    #: Each is "module:attribute".
    helpers: str | None = None
    fixtures: str | None = None
    #: For each HTML part whose front matter names none.
    layout: str | None = None
    search_paths: tuple[SearchPath, ...] = ()
    exclude: tuple[str, ...] = ()
    #: For emails that no naming rule finds: the file of each part, and the "engine".
    emails: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: Files, by the names that templates include them under.
    aliases: Mapping[str, str] = field(default_factory=dict)
    minify: bool = False
    link_parameters: Mapping[str, str] = field(default_factory=dict)
    jinja: Mapping[str, bool] = field(default_factory=dict)
    #: What the built-in layout of Markdown emails shows.
    markdown: Mapping[str, str] = field(default_factory=dict)
    globals: Mapping[str, Any] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    #: Read by `mailstudio check`.
    check: Mapping[str, Any] = field(default_factory=dict)
    #: The line of each key that the file gives.
    lines: Mapping[str, int | None] = field(default_factory=dict, compare=False)

    def reader(self, loader: Loader, listings: Cache[tuple[Hashable, Listing]]) -> Reader:
        naming = Naming(self.search_paths, self.emails, self.aliases)
        return Reader(loader, self.limits, self.locales, listings, naming)


def own_config(loader: Loader, problems: list[TemplateError] | None = None) -> Config:
    """The source's `mailstudio.toml`, if it has one. `problems` is as for `parse_config`."""
    reader = Reader(loader, Limits())
    file = config_file(reader)
    return parse_config(file, reader.text(file), problems) if file else Config()


def config_file(reader: Reader) -> str | None:
    return next((n.file for n in reader.listing("").files if n.file.lower() == CONFIG_FILE), None)


def parse_config(file: str, text: str, problems: list[TemplateError] | None = None) -> Config:
    """Raises for a wrong setting. Given `problems`, it adds the error there and goes without it."""
    import tomllib

    if len(text) > _MAX_SIZE:
        raise _invalid(f"a config has at most {_MAX_SIZE:,} characters").at(file)
    if long_key := re.search(_LONG_KEY, text):
        line = line_at(text, long_key.start())
        raise _invalid("a dotted name has at most 16 parts").at(file, line)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        raise TemplateSyntaxError(
            f"not valid TOML: {error}", file=file, line=int(at[1]) if at else None, phase="load"
        ) from None
    settings, lines = {}, {}
    for key, value in table.items():
        at = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.M)
        lines[key] = line_at(text, at.start()) if at else None
        try:
            settings["sender" if key == "from" else key] = read_setting(key, value)
        except (ValueError, TemplateError) as error:
            problem = _invalid(str(error)).at(file, lines[key])
            if problems is None:
                raise problem from None
            problems.append(problem)
    return Config(**settings, lines=lines)


def read_setting(key: str, value: Any) -> Any:
    """One entry of the config as its field holds it. Raises a `TemplateError` if it is wrong."""
    _check_known(key, _TYPES, "key")
    kind = _TYPES[key]
    if not issubclass(type(value), kind) or (
        kind is list and key != "search_paths" and any(type(v) is not str for v in value)
    ):
        raise _invalid(f"{key} must be {_TYPE_NAMES[kind]}")
    if key in _CHOICES and value.lower() not in _CHOICES[key]:
        raise _invalid(f"{key} must be one of {', '.join(sorted(_CHOICES[key]))}, not {value!r}")
    if key in _TABLES:
        _check_table(key, value, *_TABLES[key])
    match key:
        case "engine" | "text":
            return value.lower()
        case "default_locale":
            return normalize(value)
        case "locales":
            return tuple(dict.fromkeys(map(normalize, value)))
        case "exclude":
            return tuple(pattern.replace("\\", "/") for pattern in value)
        case "translations":
            return _folder(key, value)[:-1]
        case "from" | "reply_to" if len(f"{value}.".splitlines()) > 1:
            raise _invalid(f"{key} must be one line")
        case "asset_base_url" if not re.fullmatch(r"https?://[^\s\"'<>()\\\0]+", value):
            raise _invalid(f"{key} must be a URL such as https://cdn.example.com/mail/")
        case "search_paths":
            return tuple(map(_search_path, value))
        case "helpers" | "fixtures" if not all(value.rpartition(":")):
            raise _invalid(f"write {key} as module:attribute, such as myapp.mail:{key.upper()}")
        case "emails":
            return {name: _email(name, table) for name, table in value.items()}
        case "aliases":
            return {name: _file(f"aliases.{name}", file) for name, file in value.items()}
        case "markdown":
            Theme(**value)
        case "limits":
            for name in value:
                _check_known(name, [limit.name for limit in fields(Limits)], "limit")
            return Limits(**value)
    return value


def _folder(key: str, value: str) -> str:
    """As the library writes folders: `a/b/`, or nothing for the root."""
    path = posixpath.normpath(value.replace("\\", "/"))
    if path.startswith(("..", "/")):
        raise _invalid(
            f"{key} must stay inside the template folder. Open the folder that holds both the "
            f"templates and {value}"
        )
    if path == ".":
        return ""
    check_name(path)
    return f"{path}/"


def _file(key: str, value: str) -> str:
    file = _folder(key, value)[:-1]
    if not file or is_data_or_code(file):
        raise _invalid(f"{key} must name a template, not {value!r}")
    return file


def _email(name: str, table: object) -> dict[str, str]:
    check_name(name)
    if not isinstance(table, dict) or not table:
        raise _invalid(f'write [emails."{name}"], and under it any of {", ".join(_EMAIL_KEYS)}')
    _check_table(f"emails.{name}", table, str, _EMAIL_KEYS)
    return {
        key: read_setting(key, value) if key == "engine" else _file(f"emails.{name}.{key}", value)
        for key, value in table.items()
    }


def _search_path(entry: object) -> SearchPath:
    match entry:
        case str():
            return SearchPath(_folder("search_paths", entry))
        case {"path": str(path), **rest} if not rest.keys() - {"prefix"}:
            prefix = str(rest.get("prefix", "")).strip("/")
            return SearchPath(_folder("search_paths", path), prefix and f"{prefix}/")
    raise _invalid('each of search_paths is a folder, or { path = "a/folder", prefix = "name" }')


def _check_table(key: str, table: Mapping[str, object], kind: type, known: tuple[str, ...]) -> None:
    for name, value in table.items():
        if known:
            _check_known(name, known, f"{key} setting")
        if type(value) is not kind:
            raise _invalid(f"{key}.{name} must be {_TYPE_NAMES[kind]}")


def _check_known(name: str, known: Collection[str], what: str) -> None:
    if name not in known:
        hint = did_you_mean(name.lower(), known) or f" Known: {', '.join(known)}."
        raise _invalid(f"unknown {what} {name!r}.{hint}")


def _invalid(problem: str) -> TemplateSyntaxError:
    return TemplateSyntaxError(problem, phase="load")
