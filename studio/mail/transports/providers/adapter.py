"""Any of Anymail's backends as a transport."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from anymail.exceptions import AnymailError

from studio.mail.delivery import (
    About,
    Delivery,
    DeliveryError,
    Failure,
    Refusal,
    envelope,
    one_line,
)
from studio.mail.message import Message
from studio.mail.transports.providers.answers import Answer, in_doubt, unanswered
from studio.mail.transports.providers.backend import Account
from studio.mail.transports.providers.payload import build_payload
from studio.mail.transports.wording import whose_address

#: A request on a connection that the server is just closing would leave the message in doubt.
MAX_IDLE_SECONDS = 3.0


class ProviderTransport:
    """Anymail's steps are called one by one, to know which of them a failure came in."""

    def __init__(self, url: str) -> None:
        self._account = Account.from_url(url)
        self._backend = self._account.backend()
        self._provider: str = self._backend.esp_name
        self._last_used = 0.0
        self.name = self._account.name

    def send(
        self,
        message: Message,
        *,
        recipients: Iterable[str] | None = None,
        before_handover: Callable[[], object] | None = None,
    ) -> Delivery:
        wanted = envelope(message, recipients)
        try:
            payload, going = build_payload(self._backend, self._account.provider, message, wanted)
        except (AnymailError, UnicodeError) as error:
            text = f"The message cannot be sent this way: {one_line(str(error))}."
            raise DeliveryError(Failure.PERMANENT, text, about=About.MESSAGE) from None
        self._open()
        if before_handover:
            before_handover()
        try:
            answer, statuses = self._post(payload)
            return self._receipt(answer, statuses, wanted, going)
        except DeliveryError as error:
            # The cause is left out, since it holds the request, and with it the key.
            raise whose_address(error, message.sender.email, going) from None
        finally:
            self._last_used = time.monotonic()

    def close(self) -> None:
        self._backend.close()

    def _open(self) -> None:
        if time.monotonic() - self._last_used > MAX_IDLE_SECONDS:
            # boto's client is slow to make, and closing it only drops its connections.
            getattr(self._backend, "client", None) and self._backend.client.close()
            getattr(self._backend, "session", None) and self._backend.session.close()
        try:
            self._backend.open()
        except Exception as error:
            text = f"{self._provider} is not set up: {one_line(str(error), self._account.secrets)}."
            raise DeliveryError(Failure.NEEDS_OPERATOR, text, about=About.SERVER) from None

    def _post(self, payload: Any) -> tuple[Answer, Mapping[str, Any]]:
        response = None
        try:
            response = self._backend.post_to_esp(payload, payload.message)
            statuses = self._backend.parse_recipient_status(response, payload, payload.message)
        except Exception as error:
            response = getattr(error, "response", None) if response is None else response
            if response is None:
                raise unanswered(self._provider, error) from None
            answer = Answer.of(response, self._account.secrets)
            if answer.is_positive:
                raise in_doubt(self._provider, answer.words) from None
            raise answer.refusal(self._provider) from None
        by_address = {address.lower(): status for address, status in statuses.items()}
        return Answer.of(response, self._account.secrets), by_address

    def _receipt(
        self,
        answer: Answer,
        statuses: Mapping[str, Any],
        wanted: Sequence[str],
        going: Sequence[str],
    ) -> Delivery:
        turned_down = {
            address
            for address, each in statuses.items()
            if each.status in ("rejected", "invalid")
            or (each.status, answer.status) == ("failed", 200)
        }
        refused = [
            Refusal(to, Failure.PERMANENT, answer.words)
            for to in going
            if to.lower() in turned_down
        ]
        accepted = [to for to in going if answer.is_positive and to.lower() not in turned_down]
        if not accepted and (not refused or answer.meaning()[1] in (About.SENDER, About.ACCOUNT)):
            raise answer.refusal(self._provider)
        settled = {*accepted, *(each.recipient for each in refused)}
        reason = "it needs a request of its own"
        rest = [
            Refusal(to, Failure.TEMPORARY, reason, About.BATCH)
            for to in wanted
            if to not in settled
        ]
        if not accepted:
            raise DeliveryError(
                Failure.TEMPORARY if rest else Failure.PERMANENT,
                f"{self._provider} refused {refused[0].in_full}.",
                about=About.RECIPIENT,
                reason=answer.words,
                refused=(*refused, *rest),
            )
        ids = (each.message_id for each in statuses.values() if each.message_id)
        return Delivery(
            tuple(accepted), (*refused, *rest), answer.message_id or next(map(str, ids), None)
        )
