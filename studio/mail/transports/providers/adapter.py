"""Any of Anymail's backends as a transport."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from anymail.exceptions import AnymailError, AnymailSerializationError, AnymailUnsupportedFeature

from studio.mail.delivery import (
    About,
    Delivery,
    DeliveryError,
    Failure,
    Refusal,
    all_refused,
    envelope,
    one_line,
)
from studio.mail.message import Message
from studio.mail.transports.providers.answers import Answer, unanswered
from studio.mail.transports.providers.backend import Account
from studio.mail.transports.providers.codes import RECIPIENT
from studio.mail.transports.providers.payload import build_payload
from studio.mail.transports.wording import addresses_in, whose_address

#: A request on a connection that the server is just closing would leave the message in doubt.
MAX_IDLE_SECONDS = 3.0
REPEAT_AFTER_SECONDS = (0.2, 1.0, 3.0)

#: Anymail's status for each address.
Statuses = Mapping[str, Any]
_NOT_SENT = ("rejected", "invalid", "failed")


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
        left = list(envelope(message, recipients))
        refused: list[Refusal] = []
        size = self._account.provider.max_recipients
        while left:
            payload, going = self._payload(message, left[:size])
            self._open()
            if before_handover:
                before_handover()
            try:
                answer, statuses = self._post_repeatedly(payload, message)
                accepted, turned_down = self._outcome(answer, statuses, going)
            except DeliveryError as error:
                error.refused = tuple(refused)
                # The cause is left out, since it holds the request, and with it the key.
                raise whose_address(error, message.sender.email, going) from None
            finally:
                self._last_used = time.monotonic()
            refused += turned_down
            settled = {*accepted, *(each.recipient for each in turned_down)}
            left = [to for to in left if to not in settled]
            if accepted:
                why = "it needs a request of its own"
                refused += (Refusal(to, Failure.TEMPORARY, why, About.BATCH) for to in left)
                ids = dict.fromkeys(str(s.message_id) for s in statuses.values() if s.message_id)
                provider_id = answer.message_id or ", ".join(ids) or None
                return Delivery(tuple(accepted), tuple(refused), provider_id)
            if not settled:
                # One address spoilt the request, and the answer does not say which.
                size = len(going) // 2
        raise all_refused(self._provider, tuple(refused))

    def close(self) -> None:
        self._backend.close()

    def _open(self) -> None:
        http = getattr(self._backend, "client", None) or getattr(self._backend, "session", None)
        if http and time.monotonic() - self._last_used > MAX_IDLE_SECONDS:
            # boto's client is slow to make, and closing it only drops its connections.
            http.close()
        try:
            self._backend.open()
        except Exception as error:
            text = f"{self._provider} is not set up: {one_line(str(error), self._account.secrets)}."
            raise DeliveryError(Failure.NEEDS_OPERATOR, text, about=About.SERVER) from None

    def _payload(self, message: Message, recipients: Sequence[str]) -> tuple[Any, Sequence[str]]:
        try:
            return build_payload(self._backend, self._account.provider, message, recipients)
        except (AnymailError, UnicodeError) as error:
            raise _unsendable(error) from None

    def _post_repeatedly(self, payload: Any, message: Message) -> tuple[Answer, Statuses]:
        """With an idempotency key, a repeat to the same provider is safe, and can end a doubt."""
        try:
            return self._post(payload)
        except DeliveryError as error:
            is_safe = self._account.provider.idempotency_header and message.idempotency_key
            if is_safe and error.failure is Failure.UNKNOWN:
                for seconds in REPEAT_AFTER_SECONDS:
                    time.sleep(seconds)
                    # A refusal now would not prove that the first request failed.
                    with suppress(DeliveryError):
                        if (result := self._post(payload))[0].is_positive:
                            return result
            raise

    def _post(self, payload: Any) -> tuple[Answer, Statuses]:
        """The answer, and what Anymail reads in it. Raises for all but a refusal of recipients."""
        response, statuses = None, {}
        try:
            response = self._backend.post_to_esp(payload, payload.message)
            statuses = self._backend.parse_recipient_status(response, payload, payload.message)
        except (AnymailUnsupportedFeature, AnymailSerializationError) as error:
            raise _unsendable(error) from None
        except Exception as error:
            response = getattr(error, "response", None) if response is None else response
            if response is None:
                raise unanswered(self._provider, error) from None
        answer = Answer.of(self._account.provider.backend, response, self._account.secrets)
        if not (statuses and answer.is_positive) and answer.meaning()[1] is not About.RECIPIENT:
            raise answer.refusal(self._provider)
        return answer, {address.lower(): status for address, status in statuses.items()}

    def _outcome(
        self, answer: Answer, statuses: Statuses, going: Sequence[str]
    ) -> tuple[list[str], list[Refusal]]:
        """Who was accepted, and who was refused. Any others can be tried again at once."""
        if statuses and answer.is_positive:
            failed = {to for to, each in statuses.items() if each.status in _NOT_SENT}
            accepted = [to for to in going if to.lower() not in failed]
        else:
            accepted, everyone = [], set(map(str.lower, going))
            named = addresses_in(answer.body)
            # An answer that quotes every address singles out none.
            failed = everyone if len(everyone) == 1 else set() if everyone <= named else named
        refused = []
        for to in (to for to in going if to.lower() in failed):
            part = answer.about(to) if going[1:] else answer
            failure, about = part.meaning(RECIPIENT) if answer.is_positive else answer.meaning()
            refused.append(Refusal(to, failure, part.words, about))
        return accepted, refused


def _unsendable(error: Exception) -> DeliveryError:
    text = f"The message cannot be sent this way: {one_line(str(error))}."
    return DeliveryError(Failure.PERMANENT, text, about=About.MESSAGE)
