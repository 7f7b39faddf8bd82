"""Template tags and merge tags that would reach the reader as they are written."""

import re
from collections.abc import Iterator

from renderers.inspection import unescape
from renderers.location import Location
from studio.check.reading.merge_tags import MERGE_TAG, PROVIDERS, provider_of
from studio.check.rules.rule import Fault, rule, shortened
from studio.check.scopes import View

_NAME = r"[a-zA-Z_][\w.]{1,80}+"
LEFT_TAG = re.compile(
    MERGE_TAG.pattern
    + r"|\{\{[^{}<>;]{0,2}[>\w][^{};\n]{0,120}\}\}+|\{%[-+]?\s*+[a-z][^{}\n]{0,120}%\}"
    r"|<%[-=_]?\s*+\w[^%\n]{0,120}%>|%\(\w{1,80}\)[sd]|\$\{\s*+[a-zA-Z_][\w.]{0,80}\s*+\}"
    r"|\{0\}|\[[A-Z]{2,20}(?:_[A-Z]{2,20}){1,3}\]"
    rf"|#?\{{ ?{_NAME}(?:[ -]\w++)? ?\}}|\[\[\s*+{_NAME}(?: \w++){{0,2}}\s*+\]\]|%%{_NAME}%%"
    r"|@@[A-Z][A-Z_]{2,40}@@|##[A-Z][A-Z_]{2,40}##|\$[A-Z][A-Z_]{3,40}\$"
    r"|(?<!\w)__++[A-Z][A-Z\d]++(?:_[A-Z\d]++)*+__++(?!\w)"
    r"|(?<![\w%])%(?![0-9A-Fa-f]{2}[%\d])[A-Za-z][A-Za-z_]{3,40}%(?![0-9A-F]{2})"
)
#: Each of those has one of these as its first or second character. Searching for them is quicker,
#: if it passes over the braces and percentages of CSS.
_SIGN = re.compile(
    r"""[{%|\[_@#$](?:(?<=\{)(?!\s*+[\w-]++:)|(?<=%)(?![;"]| *+!)|(?<=_)_|(?<=#)#|(?<=[|\[@$]))"""
)
#: Braces are at home in samples of code, and nobody sees a comment.
_EXEMPT = re.compile(r"<(code|pre)\b.*?(?:</\1|\Z)|<!--(?!\[if|>|<!).*?(?:-->|\Z)", re.S | re.I)

_FOR_PLACEHOLDERS = (
    "Write it in this file's engine. If your code or your provider fills such tags in, "
    'put provider_tags = ["{}"] under [check].'
)


@rule(
    "leftover-tag",
    "error",
    View,
    "Write it in this file's engine. If your provider fills it in, add it to `provider_tags`.",
)
def leftover_tag(view: View) -> Iterator[Fault]:
    email, html = view.trace.email, view.markup.text
    parts = {
        "subject": email.subject,
        "preheader": email.preheader or "",
        "HTML": html,
        "text": "" if view.trace.derived_text else email.text,
    }
    for part, output in parts.items():
        found = _left_tags(output)
        if found and part == "HTML":
            found = _left_tags(_EXEMPT.sub(lambda m: " " * len(m[0]), html))
        elif found and part == "text":
            found = _left_tags(view.source_map.text.text)
        # A recipient may well call themselves {{name}}.
        values = "\0".join(("", *view.printed_data, "")) if found else ""
        for tag in found:
            # A template may also put brackets around a value.
            is_data = any(t in values for t in (tag[0], unescape(tag[0]), f"\0{tag[0][1:-1]}\0"))
            if not is_data and not any(
                map(view.variant.settings.expects, (tag[0], tag[0].lstrip("#")))
            ):
                yield _fault(part, tag[0], _spot(view, part, tag))


def _left_tags(text: str) -> list[re.Match[str]]:
    tags: list[re.Match[str]] = []
    position = 0
    while sign := _SIGN.search(text, position):
        before = max(sign.start() - 1, position)
        tag = LEFT_TAG.match(text, before) or LEFT_TAG.match(text, sign.start())
        tags += filter(None, [tag])
        position = (tag or sign).end()
    return tags


def _fault(part: str, tag: str, spot: Location) -> Fault:
    if provider := provider_of(tag):
        name = PROVIDERS[provider][0]
        return Fault(
            f"{name}'s merge tags, such as {shortened(tag)}, are sent as they are written",
            spot,
            key=provider,
            advice=f'If {name} fills them in, put provider_tags = ["{provider}"] under [check].',
            once=True,
        )
    # An application's own placeholders share their brackets, and one setting allows them all.
    opening = re.split(r"[^\W_]|\s", tag.replace("#{", "{"))[0]
    is_engines = opening.startswith(("{{", "{%", "<%"))
    return Fault(
        f"the {part} is sent with {shortened(tag)} in it",
        spot,
        key=tag,
        advice=None if is_engines else _FOR_PLACEHOLDERS.format(opening),
        habit=tag if is_engines else opening,
    )


def _spot(view: View, part: str, tag: re.Match[str]) -> Location:
    variant = view.variant
    if part == "HTML":
        return Location.of(view.locator.text(tag[0], tag.start()))
    if part == "text":
        origin = view.source_map.text.origin(tag.start(), len(tag[0]))
        return Location.of(origin) if origin else Location(variant.description.parts["text"])
    if part == "subject":
        return variant.subject_spot
    lines = ((file, matter.lines.get(part)) for file, matter in variant.front_matters.items())
    return next((Location(file, line) for file, line in lines if line), Location())
