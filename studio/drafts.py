"""A context made up from the variables that an email uses, for one that has no fixture."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from renderers.inspection import EACH, Description

#: By the last word of a variable's name.
_SAMPLES: dict[str, Any] = {
    "email": "ada@example.com",
    "date at on until deadline expires expiry time timestamp": "2030-03-14T09:30:00",
    "price amount total subtotal cost tax fee balance discount discounts savings value": 24.5,
    "count quantity qty days hours minutes size length n": 2,
    "id number": 1042,
    "year": 2030,
    "ts epoch": 1_899_711_000,
    "currency": "USD",
    "code token otp pin": "482913",
    "color colour": "#4f46e5",
    "phone": "+1 202 555 0142",
    "ip": "203.0.113.7",
    "username firstname": "Ada",
}
_BY_WORD = {word: sample for words, sample in _SAMPLES.items() for word in words.split()}
_LINKS = {"url", "uri", "link", "href", "src"}
_PEOPLE = {"first", "given", "user", "customer", "recipient", "full", "display", "sender"}
_QUESTIONS = {"is", "has", "can", "show", "should"}


@dataclass
class _Shape:
    printed: bool = False
    children: dict[str, "_Shape"] = field(default_factory=dict)


def draft_context(description: Description, provided: Collection[str]) -> dict[str, Any]:
    """`provided` are the names that a template sees without a context: globals and helpers."""
    outlines = description.outlines.values()
    skipped = {"locale", "dir", EACH, *provided, *(n for o in outlines for n in o.assigned)}
    root = _Shape()
    for variable in (variable for outline in outlines for variable in outline.variables):
        if variable.path and variable.path[0] not in skipped:
            shape = root
            for key in variable.path:
                shape = shape.children.setdefault(key, _Shape())
            shape.printed |= variable.printed
    return {key: _sample(shape, (key,)) for key, shape in root.children.items()}


def _sample(shape: _Shape, path: tuple[str, ...]) -> Any:
    if item := shape.children.get(EACH) or shape.children.get("0"):
        return [_sample(item, path) for _ in range(2)]
    if shape.children:
        return {key: _sample(child, (*path, key)) for key, child in shape.children.items()}
    return _leaf(path, shape.printed)


def _leaf(path: tuple[str, ...], printed: bool) -> Any:
    words = _words(path[-1])
    if words[0] in _QUESTIONS and not printed:
        return True
    if words[-1] in _LINKS:
        return f"https://example.com/{'-'.join(words[:-1])}"
    if words[-1] == "name":
        owner = words[:-1] or (_words(path[-2]) if len(path) > 1 else ["user"])
        if not _PEOPLE.isdisjoint(owner):
            return "Ada"
        words = [*owner, "name"]
    # Text is true in a condition too, and suits a helper better than `true` would.
    return _BY_WORD.get(words[-1], " ".join(words).capitalize())


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower()) or [name]
