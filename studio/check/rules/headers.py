"""Addresses and headers with which every send would fail."""

from collections.abc import Iterator
from dataclasses import replace

from renderers import RenderedEmail
from renderers.location import Location
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import Heading
from studio.mail import MailError, Message

_BLANK = RenderedEmail("Subject", None, "", "en")
_ANYONE = "anyone@example.com"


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
        try:
            # An email that names no sender is given one when it is sent.
            Message.compose(email, to=_ANYONE, sender=None if email.sender else _ANYONE)
        except MailError as error:
            yield Fault(str(error), Location(heading.file, matter.lines.get(key)))
