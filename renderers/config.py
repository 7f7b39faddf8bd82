"""`mailstudio.toml`, and the settings that a renderer works with."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from renderers.email import check_name
from renderers.engines import ENGINES
from renderers.errors import TemplateError, TemplateSyntaxError
from renderers.limits import Limits
from renderers.locales import normalize
from renderers.suggestions import did_you_mean

CONFIG_FILE = "mailstudio.toml"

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
    "helpers": str,
    "exclude": list,
    "globals": dict,
    "limits": dict,
    "check": dict,
}
_TYPE_NAMES = {str: "text", list: "a list of texts", bool: "true or false", dict: "a table"}
_CHOICES: dict[str, Collection[str]] = {"engine": ENGINES, "text": ("plain", "markdown")}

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
    #: "module:attribute"
    helpers: str | None = None
    exclude: tuple[str, ...] = ()
    globals: Mapping[str, Any] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    #: Read by `mailstudio check`.
    check: Mapping[str, Any] = field(default_factory=dict)


def parse_config(file: str, text: str) -> Config:
    import tomllib

    if len(text) > _MAX_SIZE:
        raise _invalid(f"a config has at most {_MAX_SIZE:,} characters").at(file)
    if long_key := re.search(_LONG_KEY, text):
        raise _invalid("a dotted name has at most 16 parts").at(file, _line_of(long_key))
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        raise TemplateSyntaxError(
            f"not valid TOML: {error}", file=file, line=int(at[1]) if at else None, phase="load"
        ) from None
    settings = {}
    for key, value in table.items():
        try:
            settings["sender" if key == "from" else key] = read_setting(key, value)
        except (ValueError, TemplateError) as error:
            at = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.M)
            raise _invalid(str(error)).at(file, _line_of(at) if at else None) from None
    return Config(**settings)


def read_setting(key: str, value: Any) -> Any:
    """One entry of the config as its field holds it. Raises a `TemplateError` if it is wrong."""
    _check_known(key, list(_TYPES), "key")
    kind = _TYPES[key]
    if not issubclass(type(value), kind) or (
        kind is list and any(type(v) is not str for v in value)
    ):
        raise _invalid(f"{key} must be {_TYPE_NAMES[kind]}")
    if key in _CHOICES and value.lower() not in _CHOICES[key]:
        raise _invalid(f"{key} must be one of {', '.join(_CHOICES[key])}, not {value!r}")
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
            value = value.replace("\\", "/").removeprefix("./").rstrip("/")
            if value.startswith(("..", "/")):
                raise _invalid(
                    f"{key} must stay inside the template folder. Open the folder that holds "
                    "both the templates and the catalogues"
                )
            check_name(value)
        case "from" | "reply_to" if len(f"{value}.".splitlines()) > 1:
            raise _invalid(f"{key} must be one line")
        case "asset_base_url" if not re.fullmatch(r"https?://[^\s\"'<>()\\\0]+", value):
            raise _invalid(f"{key} must be a URL such as https://cdn.example.com/mail/")
        case "limits":
            for name in value:
                _check_known(name, [limit.name for limit in fields(Limits)], "limit")
            return Limits(**value)
    return value


def _check_known(name: str, known: list[str], what: str) -> None:
    if name not in known:
        hint = did_you_mean(name.lower(), known) or f" Known: {', '.join(known)}."
        raise _invalid(f"unknown {what} {name!r}.{hint}")


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def _invalid(problem: str) -> TemplateSyntaxError:
    return TemplateSyntaxError(problem, phase="load")
