"""Expands `mj-include` in a template's source, since included files hold template tags too."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from renderers.errors import TemplateError
from renderers.limits import Budget, Limits
from renderers.mjml.components import COMPONENTS
from renderers.mjml.parser import IN_MJML_TAG, Spot, attributes_of

Read = Callable[[str, str], tuple[str, str]]

#: An include in one is left alone. What Outlook's comments hold is not commented out.
_HTML_COMMENT = r"<!--(?!\[|>|<!).*?(?:-->|\Z)"
_TAG = rf"(?i:<(?P<closing>/?)(?P<name>mj-[a-z-]++|mjml)(?P<rest>{IN_MJML_TAG})>)"
#: A block that starts with an ID selector. Without a space, it can be taken for a template tag.
_BLOCK_BEFORE_ID = re.compile(r"(?<!\{)\{(?=#[\w-][^{}]*+\{(?![{%]))")
_FIXED_PATH = re.compile(r"[^{}<>]++")


class _Span(NamedTuple):
    """Text, and the file and line where it starts."""

    text: str
    file: str
    line: int


@dataclass(frozen=True, slots=True)
class Expanded:
    """A template with its includes put in."""

    text: str
    #: Where each stretch of `text` comes from: its first line, its file, and its line there.
    stretches: tuple[tuple[int, str, int], ...]

    def origin(self, line: int) -> tuple[str, int]:
        """The file and line that this line of `text` came from."""
        index = bisect_right(self.stretches, line, key=lambda stretch: stretch[0])
        first, file, there = self.stretches[max(index - 1, 0)]
        return file, there + line - first


def expand_includes(
    file: str, text: str, read: Read, limits: Limits, comment: str = ""
) -> Expanded:
    """Put in each included file. `read(path, including_file)` gives its name and its text.

    `comment` is a pattern for a whole comment of the template's engine.
    """
    landmarks = re.compile("|".join(filter(None, (comment, _HTML_COMMENT, _TAG))), re.S)
    spans = _Expansion(read, limits, landmarks).of_mjml(file, text, (file,))
    stretches = [(1, file, 1)]
    line = 1
    for span in spans:
        stretches.append((line, span.file, span.line))
        line += span.text.count("\n")
    return Expanded("".join(span.text for span in spans), tuple(stretches))


class _Expansion:
    """Expands one template, within the limits."""

    def __init__(self, read: Read, limits: Limits, landmarks: re.Pattern[str]) -> None:
        self.read = read
        self.landmarks = landmarks
        self.limits = limits
        self.budget = Budget(limits)
        self.size = 0

    def of_mjml(self, file: str, text: str, chain: tuple[str, ...]) -> list[_Span]:
        """An included file loses its wrappers, but for `mj-head`: the compiler moves that."""
        unwrapped = ("mjml", "mj-body") if len(chain) > 1 else ()
        spans = []
        position, line, in_html = 0, 1, False
        for found in self.landmarks.finditer(text):
            name = (found["name"] or "").lower()
            if name in COMPONENTS and COMPONENTS[name].ending:
                in_html = not found["closing"] and not found[0].endswith("/>")
            if name != "mj-include" and name not in unwrapped:
                continue
            spans.append(_Span(text[position : found.start()], file, line))
            line += text.count("\n", position, found.start())
            if name == "mj-include" and not found["closing"]:
                try:
                    spans += self.of_include(found, _Span("\n", file, line), chain, in_html)
                except TemplateError as error:
                    raise error.at(file, line, phase="mjml") from None
            line += found[0].count("\n")
            position = found.end()
        spans.append(_Span(text[position:], file, line))
        return spans

    def of_include(
        self, tag: re.Match[str], gap: _Span, chain: tuple[str, ...], in_html: bool
    ) -> list[_Span]:
        """Included text gets lines of its own, so that each line has one origin."""
        attributes = attributes_of(tag["rest"])
        path, kind = attributes.get("path", ""), attributes.get("type", "mjml")
        if not _FIXED_PATH.fullmatch(path):
            raise Spot(tag[0]).error(
                '<mj-include> needs a fixed path, such as path="./footer.mjml". '
                "For a computed name, use the engine's own include"
            )
        if kind not in ("mjml", "css", "html"):
            message = f"the type of an <mj-include> is mjml, css or html, not {kind!r}"
            raise Spot(tag[0]).error(message)
        file, text = self.read(path, gap.file)
        self.pay(file, len(text) + len(tag[0]), chain)
        if kind == "mjml":
            return [gap, *self.of_mjml(file, text + "\n", (*chain, file))]
        if kind == "css":
            text = _BLOCK_BEFORE_ID.sub("{ ", text)
        if in_html:
            before = after = ""
        elif kind == "html":
            before, after = "<mj-raw>", "</mj-raw>"
        else:
            inline = ' inline="inline"' if attributes.get("css-inline") == "inline" else ""
            before, after = f"<mj-head><mj-style{inline}>", "</mj-style></mj-head>"
        return [_Span(f"{before}\n", gap.file, gap.line), _Span(f"{text}\n{after}", file, 1)]

    def pay(self, file: str, size: int, chain: tuple[str, ...]) -> None:
        self.budget.step()
        if file in chain:
            loop = " includes ".join((*chain[chain.index(file) :], file))
            raise self.limits.exceeded("include_depth", f"{loop}, without end")
        if len(chain) > self.limits.include_depth:
            raise self.limits.exceeded("include_depth", "<mj-include> nests too deeply")
        self.size += size
        if self.size > self.limits.source_size:
            raise self.limits.exceeded("source_size", "the included files are too long in all")
