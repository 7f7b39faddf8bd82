"""The pieces of code in a template, found by pattern, with no help from Node."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from renderers.engines.protocol import Source

STRING = r"""(?<!\\)(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""

_COMMENT = re.compile(rf"({STRING})|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.S)
_STRINGS = re.compile(STRING)
_EJS_TAG = re.compile(r"<%(?![%#])_?([=-]?)(.*?)(?:[-_]?%>|\Z)", re.S)
_ETA_TAG = re.compile(r"<%[-_]?\s*+([=~]?)(.*?)(?:[-_]?%>|\Z)", re.S)
_NUNJUCKS_TAG = re.compile(
    r"\{#.*?(?:#\}|\Z)|\{%-?\s*+(?:raw|verbatim)\b.*?(?:end(?:raw|verbatim)|\Z)"
    r"|\{([{%])-?(.*?)(?:-?[}%]\}|\Z)",
    re.S,
)
_NUNJUCKS_OPENER = re.compile(r"(?:if|for|async\w+|macro|call|block|filter|switch)\b|set\b[^=]*+\Z")
_PUG_CONTROL = re.compile(r"(?:if|unless|else|each|for|while|case|when|default|mixin)\b|[-+]")
_PUG_BLOCK = re.compile(r"(?:block|append|prepend)\b")
_PUG_PRINT = re.compile(
    rf"(?<!\\)([#!])\{{([^{{}}]*+(?:\{{[^{{}}]*+}}[^{{}}]*+)*+)}}"
    rf"|^[\w.#-]*+(?:\((?:{STRING}|[^()]|\([^()]*+\))*+\))?(!?)=(.*)"
)
_PUG_ATTRIBUTE = re.compile(
    rf"{STRING}|\)(?:!?=| ).*|[\w-]=\s*+(`[^`]*+`|[\w$.]++(?:\([^()]*+\)?)?)"
)
_PUG_ELEMENT = re.compile(r"[\w.#-]++\(")


@dataclass(frozen=True, slots=True)
class Tag:
    #: Without comments.
    code: str
    line: int
    printed: bool = False
    raw: bool = False
    #: Every render runs it. False when in doubt.
    always: bool = False


def tags_of(source: Source) -> list[Tag]:
    return list(_SCANNERS[source.engine](source))


def without_strings(code: str) -> str:
    return _STRINGS.sub('""', code)


def _uncommented(code: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), code)


def matches(
    pattern: re.Pattern[str] | str, text: str, line: int
) -> Iterator[tuple[re.Match[str], int]]:
    """Each match with its line, in a text that starts on `line`."""
    position = 0
    for found in re.finditer(pattern, text):
        line += text.count("\n", position, found.start())
        position = found.start()
        yield found, line


class _Braces:
    """Follows statements, to tell whether what comes next depends on any of them."""

    def __init__(self) -> None:
        self._depth = 0
        self._unsure = False

    @property
    def always(self) -> bool:
        return self._depth == 0 and not self._unsure

    def follow(self, statements: str) -> None:
        bare = without_strings(statements).strip()
        self._depth += bare.count("{") - bare.count("}")
        self._unsure |= "return" in bare or (bare.startswith(("if", "else")) and "{" not in bare)


def _embedded(pattern: re.Pattern[str], source: Source) -> Iterator[Tag]:
    braces = _Braces()
    for found, line in matches(pattern, source.text, source.first_line):
        mark, code = found[1], _uncommented(found[2])
        yield Tag(code, line, bool(mark), mark in ("-", "~"), braces.always)
        braces.follow("" if mark else code)


def _nunjucks(source: Source) -> Iterator[Tag]:
    depth = 0
    for found, line in matches(_NUNJUCKS_TAG, source.text, source.first_line):
        if found[1] == "{":
            yield Tag(found[2], line, True, bool(re.search(r"\|\s*safe\b", found[2])), not depth)
        elif found[1]:
            yield Tag(code := found[2].strip(), line)
            depth += bool(_NUNJUCKS_OPENER.match(code)) - code.startswith("end")


def _pug(source: Source) -> Iterator[Tag]:
    braces = _Braces()
    # The indentation of the outermost comment, and of the outermost line that decides what runs.
    comment = control = None
    for line, whole in enumerate(source.text.split("\n"), source.first_line):
        text = f"| {whole}" if source.is_line else whole.lstrip()
        indent = len(whole) - len(whole.lstrip())
        if not text or (comment is not None and indent > comment):
            continue
        comment = indent if text.startswith("//") else None
        control = control if control is not None and indent > control else None
        if comment is not None:
            continue
        if _PUG_CONTROL.match(text) or _PUG_BLOCK.match(text):
            control = indent if control is None else control
            if not _PUG_BLOCK.match(text):
                yield Tag(re.sub(r"^[-+]", "", text), line)
            braces.follow(text if text[0] == "-" else "")
        for found in _PUG_PRINT.finditer(text):
            always = control is None and braces.always
            yield Tag(found[2] or found[4] or "", line, True, "!" in (found[1], found[3]), always)
        if _PUG_ELEMENT.match(text):
            yield from (Tag(code, line, True) for code in _PUG_ATTRIBUTE.findall(text) if code)


def _module(source: Source) -> Iterator[Tag]:
    yield Tag(_uncommented(source.text), source.first_line)


_SCANNERS: dict[str, Callable[[Source], Iterator[Tag]]] = {
    "ejs": lambda source: _embedded(_EJS_TAG, source),
    "eta": lambda source: _embedded(_ETA_TAG, source),
    "nunjucks": _nunjucks,
    "pug": _pug,
    "react": _module,
}
