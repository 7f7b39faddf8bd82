"""What a recipient would see at once: no subject, or a clipped message."""

from collections.abc import Iterator

from renderers import UnknownHelperError
from renderers.markup.gmail import GMAIL_CLIP_BYTES, GMAIL_WARN_BYTES
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import Variant, View
from studio.project.web_pages import is_shared_piece

_SLIM = "Shorten lists, and move repeated styles out of loops."
_ADD_ONE = (
    "Add `subject:` to its front matter, or a subject file. If your code gives it, put "
    'missing-subject = "off" under [check.emails."{}"].'
)


@rule("missing-subject", "error", Variant, _ADD_ONE.format("NAME"))
def missing_subject(variant: Variant) -> Iterator[Fault]:
    description = variant.description
    # A base that cannot be read may well have one.
    is_known = all(isinstance(each, UnknownHelperError) for each in description.problems)
    if "subject" not in description.parts and is_known and not is_shared_piece(description.name):
        yield Fault(
            "the email has no subject", advice=_ADD_ONE.format(description.name), habit=True
        )


@rule("empty-subject", "error", View, "Give the subject some text that is always there.")
def empty_subject(view: View) -> Iterator[Fault]:
    if "subject" in view.variant.description.parts and not view.trace.email.subject:
        spot = view.variant.subject_spot
        if not view.drafted or not view.variant.subject_source.strip():
            yield Fault("the subject comes out empty", spot)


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
