"""Mail clients and what they lack, from the table that scripts/update_caniemail.py writes."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

#: Little used or retired, so they count only when the config names them.
_FRINGE = ("gmail.mobile-webmail", "gmail.no-styles", "outlook.windows-mail")
_TITLES = {
    "gmail.no-styles": "Gmail with no styles",
    "outlook.windows": "Outlook for Windows",
    "outlook.outlook-com": "Outlook on the web",
}


class Feature(NamedTuple):
    """A row of Can I email, under one of the names by which an email can use it."""

    title: str
    slug: str = ""
    #: The date of its last test.
    tested: str = ""


class Use(NamedTuple):
    """Where a feature is used. A client that supports it in part may lose it there."""

    #: A declaration's value, a selector, an at-rule, an element's name or a URL.
    text: str
    #: The element that it is on, if that is known.
    element: str = ""
    holds_table: bool = False


@dataclass(frozen=True, slots=True)
class Client:
    """One platform of a mail client."""

    #: Such as `outlook.windows`.
    name: str
    title: str

    @property
    def reads_dark_mode(self) -> bool:
        return not self.lost(features_named(["@media (prefers-color-scheme)"]), Use(""))

    @property
    def is_word(self) -> bool:
        """Word lays it out, and so it reads conditional comments, VML and `mso-` properties."""
        return self.name.startswith("outlook.windows")

    @property
    def is_gmail(self) -> bool:
        return self.name.startswith("gmail.")

    @property
    def is_on_a_phone(self) -> bool:
        return self.name.endswith(("ios", "android", "mobile-webmail", "no-styles"))

    def lost(self, features: Iterable[Feature], use: Use) -> Feature | None:
        """The first of `features` that does not work in this use."""
        for feature in features:
            if any(_applies(limit, use) for limit in _limits(self.name).get(feature.slug, ())):
                return feature
        return None


def find_client(name: str) -> Client:
    """A family alone, such as `gmail`, means its main platform."""
    if name.lower() not in client_names():
        raise ValueError(f"there is no client {name!r}. Choose from {', '.join(client_names())}")
    family, _, platform = name.lower().partition(".")
    client = _table()["clients"][family]
    main = next(iter(client["platforms"]))
    name = f"{family}.{platform or main}"
    where = f" ({client['platforms'][platform]})" if platform not in ("", main) else ""
    return Client(name, _TITLES.get(name, client["name"] + where))


def features_named(names: Iterable[str]) -> list[Feature]:
    features = _features()
    return [features[name] for name in names if name in features]


def client_names() -> list[str]:
    """Each family, such as `outlook`, and each of its platforms, such as `outlook.windows`."""
    families = _table()["clients"]
    return [*families, *(f"{f}.{p}" for f in families for p in families[f]["platforms"])]


@cache
def clients_without(feature: str, chosen: tuple[str, ...], but: str = "") -> str:
    """Those of `chosen` that lack a feature, in words: "Gmail, Outlook (Windows)", or nothing."""
    lacking = set(_table()["features"][feature]["unsupported"].split()) - {but}
    named = []
    for family, client in _table()["clients"].items():
        platforms = {f"{family}.{key}": name for key, name in client["platforms"].items()}
        usual = [key for key in platforms if key not in _FRINGE]
        wanted = [key for key in platforms if key in chosen or (family in chosen and key in usual)]
        found = [key for key in wanted if key in lacking]
        if found and set(found) >= set(usual):
            named.append(client["name"])
        elif found:
            named.append(f"{client['name']} ({', '.join(platforms[key] for key in found)})")
    return ", ".join(named)


@cache
def _table() -> Any:
    return json.loads(Path(__file__).with_name("caniemail.json").read_text("utf-8"))


@cache
def _features() -> dict[str, Feature]:
    rows = _table()["features"].items()
    return {name: Feature(name, slug, row["tested"]) for slug, row in rows for name in row["names"]}


@cache
def _limits(client: str) -> dict[str, list[Mapping[str, str]]]:
    """By feature, the cases in which a client loses it. One with no conditions always holds."""
    return {
        slug: [{}]
        if client in row["unsupported"].split()
        else [limit for limit in row["limits"] if client in limit["clients"].split()]
        for slug, row in _table()["features"].items()
    }


def _applies(limit: Mapping[str, str], use: Use) -> bool:
    if "on" in limit:
        return bool(re.fullmatch(limit["on"], use.element))
    if "unless_on" in limit:
        return bool(use.element) and not re.fullmatch(limit["unless_on"], use.element)
    if "holding" in limit:
        return use.holds_table
    return bool(re.search(limit.get("matching", ""), use.text, re.I))
