"""Addresses and headers with which every send would fail."""

from collections.abc import Iterator
from dataclasses import replace

from renderers import RenderedEmail
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import Heading
from studio.check.source_files import Spot

_BLANK = RenderedEmail("", None, "", "en")


@rule("invalid-header", "error", Heading, "Correct or remove it: the email cannot be sent with it.")
def invalid_header(heading: Heading) -> Iterator[Fault]:
    matter = heading.matter
    # One at a time, so that each fault is named, and at its own key.
    trials = [("headers", replace(_BLANK, headers=dict([h]))) for h in matter.headers.items()]
    if matter.sender:
        trials.append(("from", replace(_BLANK, sender=matter.sender)))
    if matter.reply_to:
        trials.append(("reply_to", replace(_BLANK, reply_to=matter.reply_to)))
    for key, email in trials:
        if reason := heading.refusal(email):
            yield Fault(reason, Spot(heading.file, matter.lines.get(key)))
