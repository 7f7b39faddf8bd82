"""Sending messages over a connection that is kept between them."""

import time
from collections.abc import Callable, Iterable
from typing import Self

from studio.mail.addresses import Address
from studio.mail.delivery import Delivery, DeliveryError
from studio.mail.errors import AddressError
from studio.mail.message import Message
from studio.mail.mime import build_mime
from studio.mail.transports.smtp.server import SmtpServer
from studio.mail.transports.smtp.session import CLOSING, Session
from studio.mail.transports.smtp.transaction import Transaction

#: Firewalls forget a quiet connection without telling either end.
MAX_IDLE_SECONDS = 30.0


class SmtpConnection:
    """Connects on first use, and again whenever it has to. Use one per thread."""

    def __init__(self, server: SmtpServer | str) -> None:
        self.server = SmtpServer.from_url(server) if isinstance(server, str) else server
        self.name = str(self.server)
        #: How the server last introduced itself.
        self.greeting = ""
        self._idle: Session | None = None
        self._idle_since = 0.0

    def send(
        self,
        message: Message,
        *,
        recipients: Iterable[str] | None = None,
        before_handover: Callable[[], object] | None = None,
    ) -> Delivery:
        """Raises `InvalidMessageError`, before connecting, if the message cannot be encoded."""
        envelope = message.recipients if recipients is None else _checked(recipients)
        data = build_mime(message)
        sender = message.sender.email
        if session := self._take_idle():
            transaction = Transaction(session, sender, envelope, data)
            try:
                return self._run(session, transaction, before_handover)
            except DeliveryError:
                # Unheard, the kept connection had gone stale, and a new one deserves a try.
                if not transaction.unheard:
                    raise
        session = Session(self.server)
        self.greeting = session.greeting.text
        return self._run(session, Transaction(session, sender, envelope, data), before_handover)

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

    def _run(
        self,
        session: Session,
        transaction: Transaction,
        before_handover: Callable[[], object] | None,
    ) -> Delivery:
        reusable = False
        try:
            delivery = transaction.run(before_handover)
        except DeliveryError as error:
            # A bad address should not cost a new handshake and login.
            if error.reason[:3] not in ("", str(CLOSING)) and not transaction.in_data:
                reusable = session.reset()
            raise
        else:
            reusable = True
            return delivery
        finally:
            if reusable:
                self._idle, self._idle_since = session, time.monotonic()
            else:
                # Hanging up is also the only way to take back a message that has been started.
                session.close()


def _checked(recipients: Iterable[str]) -> tuple[str, ...]:
    checked = tuple(dict.fromkeys(Address(recipient).email for recipient in recipients))
    if not checked:
        raise AddressError("The envelope has no recipient. Give at least one address.")
    return checked
