"""Markup that each client would mend in its own way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from renderers.inspection import Problem, structure_problems
from renderers.location import Location, line_at
from renderers.markup.css import mask
from renderers.markup.tokens import VOID, Audience, Kind, Token
from studio.check.reading.markup import Tag
from studio.check.rules.rule import Fault, rule, shortened
from studio.check.scopes import View

# fmt: off
#: HTML lets these go without an end tag.
_END_OPTIONAL = frozenset({
    "html", "head", "body", "p", "li", "dt", "dd", "option", "optgroup", "thead", "tbody", "tfoot",
    "tr", "td", "th", "colgroup", "caption", "rt", "rp",
})
#: In HTML, `<div/>` opens a div. Elsewhere, as in SVG and VML, the slash closes the element.
_NEVER_SELF_CLOSED = frozenset({"a", "b", "center", "div", "em", "i", "span", "strong", "table"})
# fmt: on
_ENDED = re.compile("--!?>")
_STYLES = ("style", "mj-style")


@rule("unbalanced-tag", "warning", View, "Close each element where it should end.")
def unbalanced_tag(view: View) -> Iterator[Fault]:
    tags = [t for t in view.markup.tags if t.name not in VOID and not t.name.startswith("mj")]
    in_browsers, in_outlook = _without(tags, Audience.OUTLOOK), _without(tags, Audience.OTHERS)
    odd, where = _unbalanced(in_browsers), ""
    # MJML adds tags of its own for Outlook, and a broken comment has a rule of its own.
    if not odd and in_outlook != in_browsers and not view.trace.mjml and not _broken_comments(view):
        odd, where = _unbalanced(in_outlook), ", as Outlook reads it"
    for tag in odd:
        problem = f"</{tag.name}> closes nothing" if tag.closes else f"<{tag.name}> is never closed"
        yield Fault(problem + where, view.spot_of(tag))


@rule("unbalanced-comment", "warning", View, "Write it as <!--[if mso]> … <![endif]-->.")
def unbalanced_comment(view: View) -> Iterator[Fault]:
    for comment, problem in _broken_comments(view):
        origin = view.locator.text(comment.text[:200], comment.start)
        advice = "End it with -->." if comment.kind is Kind.COMMENT else None
        yield Fault(problem, Location.of(origin), advice=advice)


@rule("unclosed-brace", "warning", View, "Add its }: clients drop the rules that follow.")
def unclosed_brace(view: View) -> Iterator[Fault]:
    message = "a block of CSS is never closed"
    if any(_open_brace(tag.content) is not None for tag in view.markup.named(*_STYLES)):
        for tag in view.locator.written.named(*_STYLES):
            if (at := _open_brace(tag.content)) is not None:
                origin = view.source_map.html.origin(tag.start + len(tag.text) + at)
                yield Fault(message, Location.of(origin))
    for file in view.trace.files:
        source = view.variant.source(file) if file.lower().endswith(".css") else None
        if source and (at := _open_brace(source.text)) is not None:
            yield Fault(message, Location(file, line_at(source.text, at)))


@rule("mjml-structure", "error", View, "Move the element to where MJML expects it.")
def mjml_structure(view: View) -> Iterator[Fault]:
    return _mjml_faults(view, about_attributes=False)


@rule("mjml-attribute", "warning", View, "Correct or remove it: MJML ignores it.", per_file=True)
def mjml_attribute(view: View) -> Iterator[Fault]:
    return _mjml_faults(view, about_attributes=True)


def _without(tags: list[Tag], audience: Audience) -> list[Tag]:
    return [tag for tag in tags if tag.audience is not audience]


def _unbalanced(tags: Iterable[Tag]) -> list[Tag]:
    odd = []
    stack: list[Tag] = []
    depth: dict[str, int] = defaultdict(int)
    for tag in tags:
        if not tag.closes:
            if not tag.text.endswith("/>") or tag.name in _NEVER_SELF_CLOSED:
                stack.append(tag)
                depth[tag.name] += 1
        elif depth[tag.name]:
            while (inner := stack.pop()).name != tag.name:
                depth[inner.name] -= 1
                if inner.name not in _END_OPTIONAL:
                    odd.append(inner)
            depth[tag.name] -= 1
        # Of `<b><i></b></i>`, the `<i>` has been reported already.
        elif not odd or odd[-1].closes or odd[-1].name != tag.name:
            odd.append(tag)
    return odd + [tag for tag in stack if tag.name not in _END_OPTIONAL]


@lru_cache(maxsize=64)
def _open_brace(css: str) -> int | None:
    """The offset of the brace that lacks its end."""
    opened: list[tuple[int, str]] = []
    #: Style rules with another inside that has no `&`. That is valid, but rarely meant.
    suspects = []
    start = 0
    masked = mask(css)
    for token in re.finditer("[{};]", masked):
        if token[0] == "{":
            prelude = masked[start : token.start()].strip()
            if opened and not opened[-1][1].startswith("@") and "&" not in prelude:
                suspects.append(opened[-1][0])
            opened.append((token.start(), prelude))
        elif token[0] == "}":
            del opened[-1:]
        start = token.end()
    return (
        min((at for at in suspects if at >= opened[0][0]), default=opened[-1][0])
        if opened
        else None
    )


def _broken_comments(view: View) -> list[tuple[Token, str]]:
    broken = []
    opened: list[Token] = []
    for comment in view.markup.comments:
        if comment.kind is Kind.CONDITION:
            opened.append(comment)
        elif comment.kind is Kind.ENDIF and opened:
            if opened.pop().text.startswith("<!--") and not comment.text.endswith("-->"):
                broken.append((comment, f"{comment.text} lacks the --> that ends the comment"))
        elif comment.kind is Kind.ENDIF:
            broken.append((comment, f"{comment.text} ends no conditional comment"))
        elif comment.audience is not Audience.OUTLOOK and not _ENDED.search(comment.text[-4:]):
            broken.append((comment, "this comment never ends, and hides the rest of the email"))
    return broken + [(c, f"{shortened(c.text)} has no <![endif]-->") for c in opened]


def _mjml_faults(view: View, about_attributes: bool) -> Iterator[Fault]:
    for problem in _mjml_problems(view.markup.text) if view.trace.mjml else ():
        if bool(problem.attribute) == about_attributes:
            spot = Location.of(view.source_map.html.find(problem.snippet, None))
            if tags := [tag for tag in view.markup.tags if tag.text == problem.snippet]:
                spot = view.spot_of(tags[min(problem.occurrence, len(tags) - 1)])
            # A made-up value is no width or colour, and says nothing about the real one.
            if not (about_attributes and tags and view.is_made_up(tags[0], problem.attribute)):
                yield Fault(problem.message, spot)


@lru_cache(maxsize=1)
def _mjml_problems(source: str) -> list[Problem]:
    return structure_problems(source)
