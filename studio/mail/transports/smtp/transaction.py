"""One message's passage from MAIL to the final dot, which is the point of no return."""

import re
from collections.abc import Callable
from contextlib import suppress

from studio.mail.delivery import Delivery, DeliveryError, Failure, Refusal
from studio.mail.transports.smtp.replies import Reply, all_refused, classify, refused_at
from studio.mail.transports.smtp.session import CLOSING, START_DATA, Session, describe


class Transaction:
    def __init__(
        self, session: Session, sender: str, recipients: tuple[str, ...], data: bytes
    ) -> None:
        self._session = session
        self._sender = sender
        self._recipients = recipients
        self._data = data
        self._refused: list[Refusal] = []
        #: True while the server has not answered MAIL, except to say that it is closing.
        self.unheard = False
        #: True while the server reads whatever it is sent as part of the message.
        self.in_data = False

    def run(self, before_handover: Callable[[], object] | None) -> Delivery:
        try:
            self._offer()
            self._session.write(self._data.replace(b"\n.", b"\n.."))
        except OSError as error:
            raise self._interrupted(error) from error
        if before_handover:
            before_handover()
        try:
            # Without this look, a server that has already gone would leave the message in doubt.
            if self._session.has_spoken():
                raise ConnectionError("the server closed the connection")
            self._session.write(b".\r\n")
        except OSError as error:
            raise self._interrupted(error) from error
        return self._verdict()

    def _offer(self) -> None:
        commands = [self._mail_command(), *(f"RCPT TO:<{to}>" for to in self._recipients), "DATA"]
        replies = self._session.ask_each(commands)
        self.unheard = True
        reply = next(replies)
        self.unheard = reply.code == CLOSING
        if not reply.is_positive:
            raise refused_at("sender", reply)
        for recipient, reply in zip(self._recipients, replies, strict=False):
            if reply.code == CLOSING:
                raise refused_at("connection", reply, tuple(self._refused))
            if not reply.is_positive:
                self._refused.append(
                    Refusal(recipient, classify(reply, "recipient"), reply.in_full)
                )
        if len(self._refused) == len(self._recipients):
            raise all_refused(tuple(self._refused))
        reply = next(replies)
        if reply.code != START_DATA:
            raise self._message_refused(reply)
        self.in_data = True

    def _mail_command(self) -> str:
        extensions = self._session.extensions
        command = f"MAIL FROM:<{self._sender}>"
        if "SIZE" in extensions:
            command += f" SIZE={len(self._data)}"
        if self._data.isascii() and all(map(str.isascii, self._recipients)):
            return command
        if "SMTPUTF8" not in extensions:
            raise DeliveryError(
                Failure.PERMANENT,
                "An address has non-ASCII characters before its @, and the SMTP server does not "
                "support that (SMTPUTF8). Use another address or another server.",
            )
        return command + (" BODY=8BITMIME" if "8BITMIME" in extensions else "") + " SMTPUTF8"

    def _verdict(self) -> Delivery:
        try:
            reply = self._session.read_reply()
        except OSError as error:
            raise self._in_doubt(describe(error)) from error
        if 300 <= reply.code < 400:
            raise self._in_doubt(f"the server answered {reply}")
        self.in_data = False
        if not reply.is_positive:
            raise self._message_refused(reply)
        left_out = {refusal.recipient for refusal in self._refused}
        accepted = tuple(to for to in self._recipients if to not in left_out)
        queued = re.search(r"queued as ([\w-]+)", reply.text)
        return Delivery(accepted, tuple(self._refused), queued and queued[1])

    def _interrupted(self, error: OSError) -> DeliveryError:
        # A server that gives up on a message half way, as too large, says why before it goes.
        with suppress(OSError):
            if self.in_data and self._session.has_spoken():
                reply = self._session.read_reply()
                if reply.code >= 400:
                    return self._message_refused(reply)
        summary = f"The connection was lost before the message was handed over: {describe(error)}."
        return DeliveryError(Failure.TEMPORARY, summary, refused=tuple(self._refused))

    def _message_refused(self, reply: Reply) -> DeliveryError:
        return refused_at("message", reply, tuple(self._refused))

    def _in_doubt(self, reason: str) -> DeliveryError:
        summary = (
            f"The message was handed over, but not acknowledged: {reason}. "
            "It may have been delivered: look in the server's log before sending it again."
        )
        return DeliveryError(Failure.UNKNOWN, summary, refused=tuple(self._refused))
