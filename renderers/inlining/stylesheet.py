"""Readies a stylesheet for css-inline, and notes what applying it could cost."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from renderers.markup.patterns import CSS_COMMENT

#: Labels what must be put back after inlining. It is never output, so no input can hold it.
MARK = "x" + os.urandom(6).hex()

_DISGUISE = re.compile(rf"{MARK}-[0-9]+-|@supports \({MARK}\)\{{|/\*{MARK}\*/\}}")
_OPAQUE = re.compile(
    rf"""{CSS_COMMENT}|\\.|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
    r"""|url\((?!\s*+["'])(?:[^)\\]++|\\.)*+\)?""",
    re.S | re.I,
)
_BRACKET = re.compile(r"[][(){}]")
_STATEMENTS = re.compile(r"(?:\s*+@[^;]*+;)+")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DECLARATION = re.compile(r"(?<![^;{])\s*+([^\s:;{}]++)\s*+:([^;]*+)")


@dataclass(frozen=True, slots=True)
class Rule:
    #: In lower case, with strings and escapes blanked out.
    selector: str
    #: Each declaration's property, and its length in characters.
    declarations: tuple[tuple[str, int], ...]
    #: As it was written.
    text: str


@dataclass(frozen=True, slots=True)
class Stylesheet:
    #: To give to css-inline. `undisguise` undoes the changes in what comes back.
    css: str
    #: Those that may be inlined.
    rules: tuple[Rule, ...]


def read_stylesheet(css: str) -> Stylesheet:
    # The same length as `css`, but every bracket and semicolon in it is a real one.
    bare = _OPAQUE.sub(lambda m: (" " if m[0][0] == "/" else "\\") * len(m[0]), css)
    rules = []
    insertions = []
    for start, brace, end in _style_rules(bare):
        selector = bare[start:brace].strip().lower()
        nested = "{" in bare[brace + 1 : end]
        # Inlining would fix the variables of :root in light mode, and lose nested rules.
        if (selector == ":root" or nested) and bare[end - 1] == "}" and "}" not in selector:
            insertions += [(start, f"@supports ({MARK}){{"), (end, f"/*{MARK}*/}}")]
            continue
        found = list(_DECLARATION.finditer(bare, brace + 1, end))
        names = [each[1].lower() for each in found]
        for index in _fallbacks(names, ["!" in each[2] for each in found]):
            prefix = f"{MARK}-{index}-"
            insertions.append((found[index].start(1), prefix))
            names[index] = prefix + names[index]
        sizes = (len(each[0]) for each in found)
        rules.append(Rule(selector, tuple(zip(names, sizes, strict=True)), css[start:end]))
    pieces: list[str] = []
    position = 0
    for at, text in insertions:
        pieces += (css[position:at], text)
        position = at
    return Stylesheet("".join(pieces) + css[position:], tuple(rules))


def undisguise(html: str) -> str:
    return _DISGUISE.sub("", html) if MARK in html else html


def _fallbacks(names: list[str], important: list[bool]) -> list[int]:
    """Declarations that the same rule repeats: `background: red; background: linear-gradient()`.

    css-inline keeps only the last, which leaves older clients with nothing.
    """
    keys = list(zip(names, important, strict=True))
    last = {key: index for index, key in enumerate(keys)}
    return [index for index, key in enumerate(keys) if index != last[key]]


def _style_rules(bare: str) -> Iterator[tuple[int, int, int]]:
    """Where each rule starts, opens its block and ends. Of at-rules, only `@layer` is inlined."""
    closers: list[str] = []
    start, brace, layers = 0, -1, 0
    for bracket in _BRACKET.finditer(bare):
        character, at = bracket[0], bracket.start()
        if character in _CLOSERS:
            if character == "{" and not closers:
                if statements := _STATEMENTS.match(bare, start, at):
                    start = statements.end()
                if bare[start:at].lstrip().lower().startswith("@layer"):
                    start, layers = at + 1, layers + 1
                    continue
                brace = at
            closers.append(_CLOSERS[character])
        elif not closers:
            if layers and character == "}":
                start, layers = at + 1, layers - 1
        elif character == closers[-1]:
            closers.pop()
            if not closers and brace >= 0:
                if not bare[start:brace].lstrip().startswith("@"):
                    yield start, brace, at + 1
                start, brace = at + 1, -1
    if brace >= 0 and not bare[start:brace].lstrip().startswith("@"):
        yield start, brace, len(bare)
