"""Test-send: the real message, marked as a test, to a few people or to Mailpit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from renderers import RenderedEmail
from studio.mail.addresses import split_addresses
from studio.mail.delivery import Delivery, UnreachableError
from studio.mail.errors import TooManyRecipientsError
from studio.mail.message import Attachment, Message
from studio.mail.mime import PLACEHOLDER_SENDER
from studio.mail.transports.smtp.connection import SmtpConnection
from studio.mail.transports.smtp.server import SmtpServer

MAILPIT_SMTP = "smtp://localhost:1025"
MAILPIT_WEB_PORT = 8025
MAX_TEST_RECIPIENTS = 5

_HOW_TO_START_MAILPIT = """\
Nothing is listening on {server}, where Mailpit should be. Start it with one of:

  mailpit
  docker run --rm -p 127.0.0.1:1025:1025 -p 127.0.0.1:8025:8025 axllent/mailpit

To install it, see https://mailpit.axllent.org/docs/install/. Or name another SMTP server."""


@dataclass(frozen=True, slots=True)
class SentTest:
    message: Message
    server: SmtpServer
    delivery: Delivery
    #: The message's page in Mailpit, or None if the server is something else.
    link: str | None


def send_test(
    email: RenderedEmail,
    to: str | Iterable[str],
    *,
    smtp: str | None = None,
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

    Addresses are as a person typed them: a string may hold several. `smtp` is a URL, by default
    Mailpit's. `mailpit_url` is Mailpit's web address, if that is not port 8025 of the SMTP host.
    """
    server = SmtpServer.from_url(smtp or MAILPIT_SMTP)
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
    with SmtpConnection(server) as connection:
        try:
            delivery = connection.send(message)
        except UnreachableError as error:
            if server.port != SmtpServer.from_url(MAILPIT_SMTP).port:
                raise
            advice = _HOW_TO_START_MAILPIT.format(server=server)
            raise UnreachableError(error.failure, advice) from error
    link = None
    if delivery.provider_id and "Mailpit" in connection.greeting:
        host = f"[{server.host}]" if ":" in server.host else server.host
        site = mailpit_url or f"http://{host}:{MAILPIT_WEB_PORT}"
        link = f"{site.rstrip('/')}/view/{delivery.provider_id}"
    return SentTest(message, server, delivery, link)


def _typed(lists: str | Iterable[str]) -> list[str]:
    texts = [lists] if isinstance(lists, str) else lists
    return [address for text in texts for address in split_addresses(text)]
