"""The features of Can I email that a piece of HTML or CSS uses, the most telling first."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePosixPath

from renderers.markup.css import mask
from studio.clients.caniemail import Feature, features_named

#: An image or a gradient in a value.
PICTURE = re.compile(r"(?<![\w-])(?:url|[a-z-]*gradient)\((?:[^()]|\([^()]*+\))*+\)", re.I)
_FUNCTION = re.compile(r"(?<![\w-])[a-z-]++(?=\()")
_UNIT = re.compile(r"(?<![\w#-])-?[\d.]++([a-z]++)")
_URL = re.compile(r"""\burl\(\s*+["']?([^"')]*+)""", re.I)
_PSEUDO = re.compile(r"::?[a-z-]++")
#: These four may be written with one colon.
_OLD_PSEUDO_ELEMENT = re.compile(r"(?<!:)(?=:(?:before|after|first-line|first-letter)\b)")
_IN_BRACKETS = re.compile(r"(?<=\[)[^\]]*+|(?<=\()[^()]*+")
_SELECTOR_SYNTAX = {
    "an attribute selector": r"\[",
    "the > combinator": ">",
    "the + combinator": r"\+",
    "the ~ combinator": "~",
    "the * selector": r"\*",
    "a chain of classes": r"\.[\w\\-]++\.",
}
_MEDIA_FEATURE = re.compile(r"\(\s*+(?:-webkit-|any-)?(?:min-|max-)?([a-z-]++)")


@lru_cache(maxsize=4096)
def in_declaration(name: str, value: str) -> tuple[Feature, ...]:
    """`name` is in lower case."""
    words = mask(value).lower()
    names = [f"{function}()" for function in _FUNCTION.findall(words)]
    names += (f"the {unit} unit" for unit in _UNIT.findall(words))
    names += [words] if words == "initial" or words.endswith("-content") else []
    if name.startswith("background") and _URL.search(value):
        names.append("background url()")
    # A longhand that has no row of its own goes by its shorthand's.
    parts = name.split("-")
    properties = ["-".join(parts[:length]) for length in range(len(parts), 0, -1)]
    own = features_named([f"{name}: {words}", *properties])[:1]
    return (*features_named(names), *own)


def urls_in(value: str) -> list[str]:
    return _URL.findall(value)


def in_selector(selector: str) -> list[Feature]:
    masked = _OLD_PSEUDO_ELEMENT.sub(":", mask(selector).lower())
    outside = _IN_BRACKETS.sub("", masked)
    syntax = [name for name, pattern in _SELECTOR_SYNTAX.items() if re.search(pattern, outside)]
    return features_named([*_PSEUDO.findall(masked), *syntax])


def in_at_rule(head: str) -> list[Feature]:
    keyword = re.sub(r"^@-\w+-", "@", re.split(r"[^@\w-]", head.lower(), maxsplit=1)[0])
    tested = _MEDIA_FEATURE.findall(head.lower()) if keyword == "@media" else ()
    return features_named([*(f"@media ({feature})" for feature in tested), keyword])


def in_element(name: str, attributes: Mapping[str, str]) -> list[Feature]:
    kind = attributes.get("type", "text" if name == "input" else "").lower()
    names = (f'<{name} type="{kind}">', f'<{name} name="{attributes.get("name")}">', f"<{name}>")
    return features_named(names)[:1]


def in_attribute(name: str) -> list[Feature]:
    return features_named([f"the {name} attribute"])


def in_image(url: str) -> list[Feature]:
    """`url` may be a file's name too."""
    if data := re.match(r"\s*+data:image/(\w++)", url, re.I):
        return features_named(["a data: image", f"a .{data[1].lower()} image"])
    path, has_query, _ = url.partition("#")[0].partition("?")
    suffix = PurePosixPath(path).suffix.lower()
    # With a query it may be an image service, which converts all but SVG for the client.
    return features_named([f"a {suffix} image"] if suffix == ".svg" or not has_query else [])
