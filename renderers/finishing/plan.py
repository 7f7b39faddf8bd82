"""The costly steps for one document, done with tokens, so that a render only fills in values."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from selectolax.lexbor import SelectolaxError

from renderers.cache import RepeatCache
from renderers.finishing.campaign import LinkParameters, tagged_link_note
from renderers.finishing.document import Document
from renderers.finishing.minify import minify
from renderers.finishing.nesting import check_nesting
from renderers.finishing.tokens import Copies, Pattern, Tokens, copies_in
from renderers.inlining import inline
from renderers.limits import Budget
from renderers.markup.tokens import Audience, tokenise
from renderers.skeleton import HOLE
from renderers.text import derive_text, link_note, settle

#: Whatever a template was once saved as, the email is sent as UTF-8.
_CHARSET = re.compile(r"""(<(?i:meta\s[^<>]*?\bcharset)\s*+=\s*+["']?+)(?!(?i:utf-8))[\w:.-]++""")
_CONTENT_ID = re.compile(r"cid:(\w++@\w++)")
_DOCTYPE = re.compile(r"(?:\s*+<!doctype[^>]*+>)?", re.I)
_PREHEADER = (
    '<div data-preheader style="display:none;max-height:0;max-width:0;overflow:hidden;opacity:0;'
    'mso-hide:all">{}</div>'
    # The filler keeps an inbox from running the body's first words on after the preheader.
    '<div aria-hidden="true" style="display:none;max-height:0;overflow:hidden;mso-hide:all">'
    f"{'&zwnj;&nbsp;' * 60}</div>"
)


class Steps(NamedTuple):
    inline: bool
    text: bool
    #: The last value is then the preheader.
    preheader: bool
    minify: bool
    link_parameters: LinkParameters = ()
    #: Rules for classes that the email does not use are dropped.
    lean: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    html: Pattern
    #: Its gaps take the values, and after them one note for each of `links`.
    text: Pattern
    #: Label and URL of each link with a value in it, all in one text with NUL between them. Only
    #: a render can tell if the two are the same.
    links: Pattern | None
    #: The URLs of links with no label, which the text shows only if they lead somewhere.
    bare_links: tuple[Pattern, ...]
    #: The holes whose white space the text keeps.
    preformatted: frozenset[int]
    #: The images that the HTML still names, now that unused rules and elements are gone.
    content_ids: frozenset[str]
    copies: Copies
    has_unused_rules: bool
    #: What the text says after a link's label.
    note: Callable[[str, str], str]

    @property
    def size(self) -> int:
        patterns = filter(None, (self.html, self.text, self.links, *self.bare_links))
        return sum(pattern.size for pattern in patterns) + 1000

    def unfit_holes(self, values: list[str], odd: list[int]) -> list[int]:
        """The holes whose values this plan's text cannot take, and which must be literal."""
        unfit = [hole for hole in odd if hole in self.preformatted]
        for url in self.bare_links:
            if not link_note("", url.fill(values)):
                unfit += url.order
        return unfit

    def fill_text(self, values: list[str]) -> str:
        if self.links:
            links = self.links.fill(values).split(HOLE)
            values = [*values, *map(self.note, links[::2], links[1::2])]
        return settle(self.text.fill(values))


def make_plan(
    document: Document,
    literals: Mapping[int, str],
    steps: Steps,
    budget: Budget,
    cache: RepeatCache[Any],
) -> Plan:
    holes = len(document.places)
    links: list[str] = []
    bare_links: list[Pattern] = []
    preformatted: set[int] = set()
    note = partial(tagged_link_note, steps.link_parameters) if steps.link_parameters else link_note

    def link(label: str, url: str) -> str:
        budget.check_time()
        if tokens.mark not in label and tokens.mark not in url:
            return note(label, url)
        if not label:
            bare_links.append(tokens.read(url))
            return url
        links.extend((label, url))
        return tokens.token(holes + len(links) // 2 - 1)

    def keep(run: str) -> str:
        preformatted.update(tokens.read(run).order)
        return run

    with Tokens() as tokens:
        html = tokens.write(document.text, literals)
        budget.check_time()
        check_nesting(html, budget)
        has_unused_rules = False
        if steps.inline:
            html, has_unused_rules = inline(
                _CHARSET.sub(r"\1utf-8", html), budget, cache, steps.lean
            )
            size = tokens.size_without(html)
            if size > budget.limits.output_size:
                what = "the HTML is too long once its CSS is inlined"
                raise budget.limits.exceeded("output_size", what).at(phase="inline")
            budget.allocate(size)
        try:
            derived = derive_text(html, link, keep, tokens.mark) if steps.text else ""
        except (MemoryError, SelectolaxError) as error:  # Any text is HTML, so memory it is.
            raise budget.limits.exceeded("memory", "the HTML takes too much memory") from error
        budget.check_time()
    if steps.minify:
        html = minify(html)
    if steps.preheader:
        html = _with_preheader(html, tokens.token(holes))
    html_pattern, text_pattern = tokens.read(html), tokens.read(derived)
    link_pattern = tokens.read(HOLE.join(links))
    return Plan(
        html_pattern,
        text_pattern,
        link_pattern if links else None,
        tuple(bare_links),
        frozenset(preformatted),
        frozenset(_CONTENT_ID.findall(html)),
        copies_in((html_pattern, text_pattern, link_pattern)),
        has_unused_rules,
        note,
    )


def _with_preheader(html: str, preheader: str) -> str:
    # Put in last, where it cannot disturb selectors such as `:first-child`.
    bodies = (tag for tag in tokenise.named(html, "body") if tag.audience is not Audience.OUTLOOK)
    body, doctype = next(bodies, None), _DOCTYPE.match(html)
    at = body.end if body else doctype.end() if doctype else 0
    return html[:at] + _PREHEADER.format(preheader) + html[at:]
