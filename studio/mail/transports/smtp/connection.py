"""Sending messages over a connection that is kept between them."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Self

from studio.mail.delivery import Delivery, DeliveryError, envelope
from studio.mail.errors import MailError
from studio.mail.message import Message
from studio.mail.mime import build_mime
from studio.mail.transports.smtp.replies import CLOSING
from studio.mail.transports.smtp.server import SmtpServer
from studio.mail.transports.smtp.session import Session
from studio.mail.transports.smtp.transaction import Transaction

#: Firewalls forget a quiet connection without telling either end.
MAX_IDLE_SECONDS = 30.0
#: Postfix slows down a client after ten error replies in a row, and a refused message costs two.
MAX_REFUSALS_IN_A_ROW = 4
MAILPIT_WEB_PORT = 8025

#: A message, and the recipients of its envelope.
Outgoing = tuple[Message, tuple[str, ...]]


class SmtpConnection:
    """Connects on first use, and again whenever it has to. Use one per thread."""

    def __init__(self, server: SmtpServer | str) -> None:
        self.server = SmtpServer.from_url(server) if isinstance(server, str) else server
        self.name = str(self.server)
        self._idle: Session | None = None
        self._idle_since = 0.0
        #: A `Pool` sets this. It names a message that this connection is to send next.
        self.claim_next: Callable[[], Outgoing | None] = lambda: None
        #: The message whose envelope the server has already, and its bytes.
        self._ahead: tuple[Outgoing, bytes] | None = None

    @property
    def is_distant(self) -> bool:
        return bool(self._idle and self._idle.is_distant)

    def send(
        self,
        message: Message,
        *,
        recipients: Iterable[str] | None = None,
        before_handover: Callable[[], object] | None = None,
    ) -> Delivery:
        """Raises `InvalidMessageError`, before connecting, if the message cannot be encoded."""
        outgoing = message, envelope(message, recipients)
        ahead, self._ahead = self._ahead, None
        if ahead and ahead[0] != outgoing:
            # Hanging up is the only way to take back the other message's envelope.
            self.close()
        data = ahead[1] if ahead and ahead[0] == outgoing else build_mime(message)
        if message.tags or message.metadata or message.track_opens or message.track_clicks:
            _warn_of_provider_fields(self.name)
        if session := self._take_idle():
            transaction = _transaction(session, outgoing, data)
            try:
                return self._run(session, transaction, before_handover)
            except DeliveryError:
                # The kept connection may have expired. Nothing was sent, so try a new one.
                if not transaction.may_be_stale:
                    raise
        session = Session(self.server)
        return self._run(session, _transaction(session, outgoing, data), before_handover)

    def close(self) -> None:
        if session := self._take_idle():
            session.quit()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _take_idle(self) -> Session | None:
        session, self._idle = self._idle, None
        if session and time.monotonic() - self._idle_since > MAX_IDLE_SECONDS:
            session.close()
            return None
        return session

    def _write_ahead(self, session: Session) -> None:
        """Save a round trip: send the next message's envelope before this one is answered."""
        if session.is_distant and (outgoing := self.claim_next()):
            # If that message is at fault, its own `send` says so.
            with suppress(MailError):
                data = build_mime(outgoing[0])
                session.write_ahead(_transaction(session, outgoing, data).envelope_commands())
                self._ahead = outgoing, data

    def _run(
        self,
        session: Session,
        transaction: Transaction,
        before_handover: Callable[[], object] | None,
    ) -> Delivery:
        reusable = False
        try:
            delivery = transaction.run(before_handover, lambda: self._write_ahead(session))
        except DeliveryError as error:
            # A bad address should not cost a new handshake and login.
            if error.reason[:3] not in ("", str(CLOSING)) and not transaction.in_data:
                session.refusals += 1
                reusable = session.refusals < MAX_REFUSALS_IN_A_ROW and session.reset()
            raise
        else:
            reusable, session.refusals = True, 0
            if "Mailpit" not in session.greeting.text:
                return delivery
            site = self.name.partition("://")[2].rpartition(":")[0]
            link = f"http://{site}:{MAILPIT_WEB_PORT}/view/{delivery.provider_id}"
            return replace(delivery, link=link)
        finally:
            if reusable:
                self._idle, self._idle_since = session, time.monotonic()
            else:
                # Hanging up is also the only way to take back a message that has been started.
                session.close()


def _transaction(session: Session, outgoing: Outgoing, data: bytes) -> Transaction:
    message, recipients = outgoing
    return Transaction(session, (message.return_path or message.sender).email, recipients, data)


@cache
def _warn_of_provider_fields(server: str) -> None:
    # As headers, they would show the recipient what was meant for the sender's reports.
    logging.getLogger("mailstudio.worker").warning(
        "SMTP has no place for tags, metadata or tracking, so mail goes to %s without them. "
        "To keep them, send through the provider's API.",
        server,
    )
