"""One pass over an email's tokens, which takes out what a client drops."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from renderers import Image
from renderers.inspection import NUMBER_ATTRIBUTE, numbered_tags
from renderers.markup.attributes import read_attributes, with_attributes
from renderers.markup.gmail import GMAIL_CLIP_BYTES, GMAIL_STYLE_BYTES
from renderers.markup.tokens import (
    RAW_TEXT,
    VOID,
    Audience,
    Kind,
    Token,
    is_self_closed,
    replace_spans,
    tokenise,
)
from studio.clients import outlook, uses
from studio.clients.caniemail import Client, Feature, Use
from studio.clients.removals import Removal
from studio.clients.styles import StyleFilter

#: These go with all that they hold. Of any other element, the content stays.
_GO_WHOLE = frozenset({"svg", "select", "xml"})
#: How many tokens of a hidden element are searched for a table.
_LOOK_AHEAD = 100
_CLIP_NOTICE = (
    '<p style="margin:16px;font:13px Arial,sans-serif;color:#222;background:#fff">'
    "[Message clipped] <u>View entire message</u></p>"
)
_CLIPPED = Feature(f"everything after {GMAIL_CLIP_BYTES // 1024} KB")
_OVER_STYLE_LIMIT = Feature(f"<style> after {GMAIL_STYLE_BYTES // 1024} KB")
_FOR_OTHERS = Feature("content for other clients")
_VML = Feature("VML, of which only the place and the words are shown")


class Simulation(NamedTuple):
    """HTML for a browser to show, and what was taken out of it, in the order of the email."""

    html: str
    removals: tuple[Removal, ...]


def simulate(
    html: str, client: Client, images: Iterable[Image] = (), numbered: bool = False
) -> Simulation:
    """`images` are those that `html` embeds. `numbered` adds the numbers of `number_elements`."""
    files = {f"cid:{image.content_id}": image.file for image in images}
    return _Simulator(html, client, StyleFilter(client, files), numbered).run()


class _Simulator:
    def __init__(self, html: str, client: Client, styles: StyleFilter, numbered: bool) -> None:
        self.html, self.client, self.styles, self.numbered = html, client, styles, numbered
        self.is_word = client.is_word
        self.tokens = list(tokenise(html))
        self.numbers = {tag.start: number for number, tag in enumerate(numbered_tags(self.tokens))}
        self.removals: list[Removal] = []
        #: The number of the last element that has one.
        self.element = -1
        self.in_body = False
        self.style_bytes = 0
        #: By name, what takes the place of the end tag of each open element that was replaced.
        self.end_tags: dict[str, list[str]] = {}
        # A long email has the same few tags again and again.
        self.style_attribute, self.attributes = cache(styles.attribute), cache(read_attributes)
        self.lost_element, self.kept = cache(self._lost_element), cache(self._kept)

    def run(self) -> Simulation:
        cut = self._cut()
        edits = []
        done = open_tables = 0
        unread = None if self.is_word else Audience.OUTLOOK
        for index, token in enumerate(self.tokens):
            if token.start >= cut:
                break
            if token.start < done or token.audience is unread:
                continue
            self.element = self.numbers.get(token.start, self.element)
            last, replacement = self._replacement(index, token)
            edits.append((token.start, last.end, replacement))
            done = last.end
            if token.name == "table":
                open_tables += 1 if token.kind is Kind.START_TAG else -1
        if cut < len(self.html):
            self.removals.append(Removal(_CLIPPED, cut, self.element))
            edits.append((max(cut, done), len(self.html), "</table>" * open_tables + _CLIP_NOTICE))
        return Simulation(replace_spans(self.html, edits), tuple(self.removals))

    def _cut(self) -> int:
        """Where the client stops reading. That is never inside a tag or a comment."""
        if not self.client.is_gmail:
            return len(self.html)
        cut = len(self.html.encode()[:GMAIL_CLIP_BYTES].decode(errors="ignore"))
        for token in reversed(self.tokens if cut < len(self.html) else ()):
            if token.start < cut:
                if token.end <= cut and token.audience is not Audience.OUTLOOK:
                    break
                cut = token.start
        return cut

    def _replacement(self, index: int, token: Token) -> tuple[Token, str]:
        """The last token that goes with this one, and what stands for them all."""
        if token.kind is Kind.START_TAG:
            return self._start_tag(index, token)
        if replaced := self.end_tags.get(token.name):
            return token, replaced.pop()
        if token.name or token.kind is Kind.OTHER or not self.is_word:
            return token, token.text
        if token.kind is not Kind.CONDITION or outlook.holds(token.text):
            return token, ""
        if token.audience is not Audience.OUTLOOK:
            self._note(token, Removal(_FOR_OTHERS, token.start))
        return self._last_of(index), ""

    def _start_tag(self, index: int, tag: Token) -> tuple[Token, str]:
        name, attributes = tag.name, self.attributes(tag.attributes)
        self.in_body = self.in_body or name == "body"
        if self.is_word and name in outlook.SHAPES:
            self._note(tag, Removal(_VML, tag.start))
            fills = (t for t in self.tokens[index + 1 : index + 3] if t.name == "v:fill")
            fill = read_attributes(next(fills, tag).attributes)
            return tag, self._replaced(tag, outlook.placeholder(attributes, fill), "</div>")
        lost = self._lost(tag, attributes)
        if lost:
            self._note(tag, Removal(lost, tag.start))
        if lost or (self.is_word and (":" in name or name == "xml")):
            if name in _GO_WHOLE and not is_self_closed(tag):
                return self._last_of(index), ""
            return tag, self._replaced(tag, "", "")
        if name == "style":
            return tag, self._stylesheet(tag)
        holds_table = "none" in attributes.get("style", "") and self._holds_table(index)
        kept, removals = self.kept(name, tag.attributes, holds_table)
        if removals:
            self._note(tag, *(each._replace(start=tag.start) for each in removals))
        if self.numbered and tag.start in self.numbers:
            kept = with_attributes(kept, {NUMBER_ATTRIBUTE: str(self.element)})
        return tag, tag.rewritten(kept)

    def _lost_element(self, name: str, attributes: str, in_body: bool) -> Feature | None:
        use = Use(name, "body" if in_body else "head")
        return self.client.lost(uses.in_element(name, self.attributes(attributes)), use)

    def _lost(self, tag: Token, attributes: dict[str, str]) -> Feature | None:
        lost = self.lost_element(tag.name, tag.attributes, self.in_body)
        if lost or tag.name != "style":
            return lost
        self.style_bytes += len(tag.content.encode())
        if self.client.is_gmail and self.style_bytes > GMAIL_STYLE_BYTES:
            return _OVER_STYLE_LIMIT
        if attributes.get("media", "").strip().lower() in ("", "all", "screen"):
            return None
        query = f"@media {attributes['media']}"
        return self.client.lost(uses.in_at_rule(query), Use(query))

    def _stylesheet(self, tag: Token) -> str:
        css, removals = self.styles.sheet(tag.content)
        self._note(tag, *(one._replace(start=tag.content_start + one.start) for one in removals))
        return tag.text + css + tag.end_tag

    def _kept(self, element: str, written: str, holds_table: bool) -> tuple[str, list[Removal]]:
        """What is left of a tag's attributes."""
        attributes, removals = self.attributes(written), []
        changes: dict[str, str | None] = {}
        for name, value in attributes.items():
            lost = self.client.lost(uses.in_attribute(name), Use(value, element))
            if name == "background" or (name == "src" and element == "img"):
                lost = lost or self.styles.lost_image(value)
            if lost:
                changes[name] = None
                removals.append(Removal(lost, 0))
        if style := attributes.get("style"):
            kept, dropped = self.style_attribute(style, Use("", element, holds_table))
            removals += dropped
            changes |= {"style": kept} if kept != style else {}
        return with_attributes(written, changes), removals

    def _replaced(self, tag: Token, start_tag: str, end_tag: str) -> str:
        if tag.name in VOID or tag.name in RAW_TEXT or is_self_closed(tag):
            return start_tag + end_tag
        self.end_tags.setdefault(tag.name, []).append(end_tag)
        return start_tag

    def _note(self, token: Token, *removals: Removal) -> None:
        # VML's attributes often hold values, so a template does not spell its whole tag.
        tag = token.opening if ":" in token.name else token.text
        tag = "" if token.start in self.numbers else tag
        self.removals += (each._replace(element=self.element, tag=tag) for each in removals)

    def _holds_table(self, index: int) -> bool:
        inside = () if self.tokens[index].name in VOID else islice(self._inside(index), _LOOK_AHEAD)
        return any(token.name == "table" and token.kind is Kind.START_TAG for token in inside)

    def _last_of(self, index: int) -> Token:
        return [self.tokens[index], *self._inside(index)][-1]

    def _inside(self, index: int) -> Iterator[Token]:
        """What follows a start tag or a condition, up to and with its end."""
        first, depth = self.tokens[index], 1
        end = Kind.END_TAG if first.name else Kind.ENDIF
        for later in range(index + 1, len(self.tokens)):
            token = self.tokens[later]
            yield token
            if token.name == first.name:
                depth += (token.kind is first.kind) - (token.kind is end)
            if not depth or (
                first.audience is Audience.OUTLOOK and token.audience is not first.audience
            ):
                return
