"""One SMTP transaction, from MAIL to the final dot, after which the message cannot be recalled."""

from collections.abc import Callable
from contextlib import suppress

from studio.mail.delivery import (
    About,
    Delivery,
    DeliveryError,
    Failure,
    Refusal,
    all_refused,
    in_doubt,
)
from studio.mail.transports.smtp.replies import (
    CLOSING,
    WANTS_LOGIN_OR_TLS,
    Reply,
    refusal,
    refused_at,
)
from studio.mail.transports.smtp.session import START_DATA, Session, describe
from studio.mail.transports.wording import stops_other_mail, whose_address


class Transaction:
    """The commands that send one message over a session."""

    def __init__(
        self, session: Session, sender: str, recipients: tuple[str, ...], data: bytes
    ) -> None:
        self._session = session
        self._sender = sender
        self._recipients = recipients
        self._data = data
        self._refused: list[Refusal] = []
        #: True while MAIL has had no answer, or one that a new connection might not get.
        self.may_be_stale = False
        #: True while the server reads whatever it is sent as part of the message.
        self.in_data = False

    def run(
        self, before_handover: Callable[[], object] | None, after_dot: Callable[[], object]
    ) -> Delivery:
        try:
            self._offer()
            self._session.write(self._data.replace(b"\n.", b"\n.."))
        except OSError as error:
            raise self._interrupted(error) from error
        if before_handover:
            before_handover()
        try:
            # Without this check, a server that has already gone would leave the message in doubt.
            if self._session.is_readable():
                raise ConnectionError("the server closed the connection")
            self._session.write(b".\r\n")
        except OSError as error:
            raise self._interrupted(error) from error
        after_dot()
        return self._verdict()

    def envelope_commands(self) -> list[str]:
        return [self._mail_command(), *(f"RCPT TO:<{to}>" for to in self._recipients), "DATA"]

    def _offer(self) -> None:
        replies = self._session.ask_each(self.envelope_commands())
        self.may_be_stale = True
        reply = next(replies)
        if not reply.is_positive:
            error = refused_at("sender", reply)
            # Such as Amazon's "451 4.4.2 Timeout", or a token that has expired since the login.
            is_expired = reply.code == CLOSING or reply.code in WANTS_LOGIN_OR_TLS
            self.may_be_stale = is_expired or error.failure is Failure.TEMPORARY
            raise error
        self.may_be_stale = False
        for recipient, reply in zip(self._recipients, replies, strict=False):
            if reply.code == CLOSING:
                raise self._message_refused(reply, at_rcpt=True)
            if not reply.is_positive:
                self._refused.append(refusal(recipient, reply))
        if len(self._refused) == len(self._recipients):
            raise all_refused("The SMTP server", tuple(self._refused))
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
                about=About.MESSAGE,
            )
        return command + (" BODY=8BITMIME" if "8BITMIME" in extensions else "") + " SMTPUTF8"

    def _verdict(self) -> Delivery:
        refused = tuple(self._refused)
        try:
            reply = self._session.read_verdict()
        except OSError as error:
            raise in_doubt("the server", describe(error), refused) from error
        if 300 <= reply.code < 400:
            raise in_doubt("the server", f"it answered {reply}", refused)
        self.in_data = False
        if not reply.is_positive:
            raise self._message_refused(reply)
        left_out = {each.recipient for each in refused}
        accepted = tuple(to for to in self._recipients if to not in left_out)
        return Delivery(accepted, refused, reply.queue_id)

    def _interrupted(self, error: OSError) -> DeliveryError:
        # A server that gives up on a message half way, as too large, says why before it goes.
        with suppress(OSError):
            if self.in_data and self._session.is_readable():
                reply = self._session.read_reply()
                if reply.code >= 400:
                    return self._message_refused(reply)
        summary = f"The connection was lost before the message was handed over: {describe(error)}."
        return DeliveryError(Failure.TEMPORARY, summary, refused=tuple(self._refused))

    def _message_refused(self, reply: Reply, at_rcpt: bool = False) -> DeliveryError:
        error = refused_at("message", reply, tuple(self._refused))
        error = whose_address(error, self._sender, self._recipients)
        # The server has heard the recipients by now, and its words may be about one of them.
        is_wide = error.about in (About.SENDER, About.ACCOUNT, About.CONNECTIONS)
        is_sure = stops_other_mail(error.about, error.reason, self._sender)
        if is_wide and (at_rcpt or not (is_sure or reply.code in WANTS_LOGIN_OR_TLS)):
            error.about = About.UNCLEAR
        return error
