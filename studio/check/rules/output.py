"""What a recipient would see at once: no subject, stray template tags, a clipped message."""

import re
from collections.abc import Iterator

from renderers.inspection import unescape
from studio.check.gmail import GMAIL_CLIP_BYTES, GMAIL_WARN_BYTES
from studio.check.rules.rule import Fault, rule, shortened
from studio.check.scopes import Variant, View
from studio.check.source_files import Spot

_LEFT_TAG = re.compile(
    r"\{\{[^{}<>;]{0,2}[>\w][^{};\n]{0,120}\}\}+|\{%[-+]?\s*+[a-z][^{}\n]{0,120}%\}"
    r"|<%[-=_]?\s*+\w[^%\n]{0,120}%>|\$\{\s*+[a-zA-Z_][\w.]{0,80}\s*+\}|%\(\w{1,80}\)[sd]"
    r"|\*\|[A-Z][\w:]{0,80}\|\*"
)
#: Braces are at home in samples of code, and nobody sees a comment.
_EXEMPT = re.compile(r"<(code|pre)\b.*?(?:</\1|\Z)|<!--(?!\[if|>|<!).*?(?:-->|\Z)", re.S | re.I)
_SLIM = "Shorten lists, and move repeated styles out of loops."


@rule("missing-subject", "error", Variant, "Add `subject:` to its front matter, or a subject file.")
def missing_subject(variant: Variant) -> Iterator[Fault]:
    if "subject" not in variant.description.parts:
        yield Fault("the email has no subject")


@rule("empty-subject", "error", View, "Give the subject some text that is always there.")
def empty_subject(view: View) -> Iterator[Fault]:
    if "subject" in view.variant.description.parts and not view.trace.email.subject:
        spot = view.variant.subject_spot
        if not view.drafted or not view.variant.subject_source.strip():
            yield Fault("the subject comes out empty", spot)


@rule(
    "leftover-tag",
    "error",
    View,
    "Write it in this file's engine. If your provider fills it in, add it to `provider_tags`.",
)
def leftover_tag(view: View) -> Iterator[Fault]:
    email = view.trace.email
    html = view.markup.text
    parts = {
        "subject": email.subject,
        "preheader": email.preheader or "",
        "HTML": _EXEMPT.sub("", html) if _LEFT_TAG.search(html) else "",
        "text": "" if view.trace.derived_text else email.text,
    }
    for part, output in parts.items():
        tags = list(dict.fromkeys(_LEFT_TAG.findall(output)))
        # A recipient may well call themselves {{name}}.
        values = (text for _, text in view.strings)
        expected = "\0".join((*view.variant.settings.provider_tags, *values)) if tags else ""
        for tag in tags:
            if unescape(tag) not in expected and tag not in expected:
                spot = view.spot_of_text(tag) or Spot()
                yield Fault(f"the {part} is sent with {shortened(tag)} in it", spot, key=tag)


@rule("gmail-clip", "error", View, _SLIM)
def gmail_clip(view: View) -> Iterator[Fault]:
    if view.html_size > GMAIL_CLIP_BYTES:
        yield Fault(f"{_size(view)}, and Gmail clips it at {GMAIL_CLIP_BYTES // 1024} KB", key="")


@rule("near-gmail-clip", "warning", View, _SLIM)
def near_gmail_clip(view: View) -> Iterator[Fault]:
    if GMAIL_WARN_BYTES <= view.html_size <= GMAIL_CLIP_BYTES:
        limit = GMAIL_CLIP_BYTES // 1024
        yield Fault(f"{_size(view)}, close to the {limit} KB at which Gmail clips it", key="")


def _size(view: View) -> str:
    return f"the HTML is {view.html_size / 1024:,.1f} KB"
