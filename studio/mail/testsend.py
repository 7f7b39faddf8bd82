"""Test-send: the real message, marked as a test, to a few people or to Mailpit."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from renderers import RenderedEmail
from studio.mail.addresses import split_addresses
from studio.mail.delivery import Delivery, DeliveryError, UnreachableError
from studio.mail.errors import TooManyRecipientsError
from studio.mail.message import Attachment, Message
from studio.mail.mime import PLACEHOLDER_SENDER
from studio.mail.transports.failover import Failover
from studio.samples.links import SAMPLE_LINKS

MAILPIT_SMTP = "smtp://localhost:1025"
MAX_TEST_RECIPIENTS = 5

# A scheme, an anchor, or a tag that a provider fills in.
_NOT_RELATIVE = re.compile(r"[a-z][a-z0-9+.-]*:|[#{\[%*$<]", re.IGNORECASE)
_HOW_TO_START_MAILPIT = """\
Nothing is listening on {server}, where Mailpit should be. Start it with one of:

  mailpit
  docker run --rm -p 127.0.0.1:1025:1025 -p 127.0.0.1:8025:8025 axllent/mailpit

To install it, see https://mailpit.axllent.org/docs/install/. Or name another SMTP server."""


@dataclass(frozen=True, slots=True)
class SentTest:
    """What `send_test` sent, and where it went."""

    message: Message
    delivery: Delivery
    #: The message's page in Mailpit, or None if the server is something else.
    link: str | None


def send_test(
    email: RenderedEmail,
    to: str | Iterable[str],
    *,
    transport: str | Sequence[str] | None = None,
    sender: str | None = None,
    cc: str | Iterable[str] = (),
    bcc: str | Iterable[str] = (),
    reply_to: str | Iterable[str] = (),
    attachments: Iterable[Attachment] = (),
    headers: Mapping[str, str] | None = None,
    unsubscribe: str | None = None,
    mailpit_url: str | None = None,
) -> SentTest:
    """Send with `[Test]` before the subject, or raise a `MailError` that is fit to show.

    Addresses are as a person typed them: a string may hold several. `transport` is a URL or
    several, by default Mailpit's. `mailpit_url` is Mailpit's web address, if that is not port 8025
    of the SMTP host.
    """
    urls = transport or MAILPIT_SMTP
    if SAMPLE_LINKS["unsubscribe_url"] in (email.html or email.text):
        unsubscribe = unsubscribe or SAMPLE_LINKS["unsubscribe_url"]
    message = Message.compose(
        replace(
            email, subject=f"[Test] {email.subject}", sender=email.sender or PLACEHOLDER_SENDER
        ),
        to=_typed(to),
        cc=_typed(cc),
        bcc=_typed(bcc),
        sender=sender,
        reply_to=_typed(reply_to),
        attachments=attachments,
        headers=headers,
        unsubscribe=unsubscribe,
    )
    if len(message.recipients) > MAX_TEST_RECIPIENTS:
        raise TooManyRecipientsError(
            f"A test goes to at most {MAX_TEST_RECIPIENTS} addresses, and this one has "
            f"{len(message.recipients)}. Use the queue to send to more."
        )
    with Failover([urls] if isinstance(urls, str) else urls) as transports:
        try:
            delivery = transports.send(message)
        except DeliveryError as error:
            is_down = isinstance(error.__cause__, UnreachableError)
            if is_down and transports.name.endswith(f":{urlsplit(MAILPIT_SMTP).port}"):
                advice = _HOW_TO_START_MAILPIT.format(server=transports.name)
                raise UnreachableError(advice) from error
            raise
    link = delivery.link
    if link and mailpit_url:
        site = mailpit_url if "://" in mailpit_url else f"http://{mailpit_url}"
        link = site.rstrip("/") + urlsplit(link).path
    return SentTest(message, delivery, link)


def dead_urls(email: RenderedEmail) -> list[str]:
    """The links and images that have no scheme, and so lead nowhere from an inbox."""
    from selectolax.lexbor import LexborHTMLParser

    nodes = LexborHTMLParser(email.html or "").css("a[href], img[src]")
    urls = ((node.attrs.get("href" if node.tag == "a" else "src") or "").strip() for node in nodes)
    return [url for url in dict.fromkeys(urls) if url and not _NOT_RELATIVE.match(url)]


def _typed(lists: str | Iterable[str]) -> list[str]:
    texts = [lists] if isinstance(lists, str) else lists
    return [address for text in texts for address in split_addresses(text)]
