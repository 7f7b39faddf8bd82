"""What a provider's answer means, or its silence."""

import re
import ssl
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Self

from studio.mail.delivery import About, DeliveryError, Failure, UnreachableError, one_line
from studio.mail.transports.wording import interpret

MAX_RETRY_AFTER = 24 * 3600.0

#: What a status means when the words say nothing.
_STATUSES = {
    **dict.fromkeys((401, 402, 403, 404), (Failure.NEEDS_OPERATOR, About.ACCOUNT)),
    **dict.fromkeys((408, 409, 500), (Failure.TEMPORARY, About.UNCLEAR)),
    413: (Failure.PERMANENT, About.MESSAGE),
    503: (Failure.TEMPORARY, About.SERVER),
}
# Postmark answers 422 to nearly everything, and tells the cases apart by a code of its own.
_POSTMARK_CODES = {
    **dict.fromkeys(("400", "401"), (Failure.NEEDS_OPERATOR, About.SENDER)),
    **dict.fromkeys(("10", "405", "412", "413"), (Failure.NEEDS_OPERATOR, About.ACCOUNT)),
}
#: boto's errors from before it has made a request.
_NOT_SET_UP = re.compile("Credential|Token|Region|Profile|Config|ParamValidation")


@dataclass(frozen=True, slots=True)
class Answer:
    """An HTTP response, whether requests or boto got it."""

    status: int
    #: The status and the body, without secrets.
    words: str
    retry_after: float
    #: SendGrid gives its id for a message only as a header, which Anymail does not read.
    message_id: str | None

    @classmethod
    def of(cls, response: Any, secrets: Sequence[str]) -> Self:
        if isinstance(response, dict):
            details, error = response["ResponseMetadata"], response.get("Error", {})
            status, headers = details["HTTPStatusCode"], details["HTTPHeaders"]
            body = f"{error.get('Code', '')}: {error.get('Message', '')}"
        else:
            status, headers, body = response.status_code, response.headers, response.text
        words = one_line(f"{status} {body}", secrets)
        return cls(status, words, _seconds(headers), headers.get("x-message-id"))

    @property
    def is_positive(self) -> bool:
        return 200 <= self.status < 300

    def meaning(self) -> tuple[Failure, About]:
        if self.status == 429:
            return Failure.THROTTLED, About.ACCOUNT
        # A gateway's error says nothing of what happened behind it. Resend's 409 says that it
        # has had this idempotency key before.
        if self.status in (502, 504) or self.status > 511 or "idempotent_request" in self.words:
            return Failure.UNKNOWN, About.UNCLEAR
        code = re.search(r'"ErrorCode": ?(\d+)', self.words)
        if code and code[1] in _POSTMARK_CODES:
            return _POSTMARK_CODES[code[1]]
        failure, about = interpret(self.words, temporary=self.status >= 500)
        unclear = about is About.UNCLEAR
        return _STATUSES.get(self.status, (failure, about)) if unclear else (failure, about)

    def refusal(self, provider: str) -> DeliveryError:
        failure, about = self.meaning()
        if failure is Failure.UNKNOWN:
            return in_doubt(provider, self.words)
        text = f"{provider} refused the message ({self.words})."
        return DeliveryError(
            failure, text, about=about, reason=self.words, retry_after=self.retry_after
        )


def unanswered(provider: str, error: Exception) -> DeliveryError:
    """Only the causes' classes are told: their text may quote the request."""
    causes = list(_chain(error))
    root = type(causes[-1]).__name__
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        text = f"The certificate of {provider} is not trusted."
        return DeliveryError(Failure.NEEDS_OPERATOR, text, about=About.SERVER)
    for cause in causes:
        if type(cause).__module__.startswith("botocore") and _NOT_SET_UP.search(repr(type(cause))):
            text = f"{provider} is not set up: {one_line(str(cause))}."
            return DeliveryError(Failure.NEEDS_OPERATOR, text, about=About.SERVER)
    # The same exceptions come before a request and after it, so only their place can tell.
    frames = (frame for cause in causes for frame, _ in traceback.walk_tb(cause.__traceback__))
    if any(frame.f_code.co_name == "connect" for frame in frames):
        return UnreachableError(f"Cannot connect to {provider}: {root}.")
    return in_doubt(provider, root)


def in_doubt(provider: str, reason: str) -> DeliveryError:
    return DeliveryError(
        Failure.UNKNOWN,
        f"The message was handed over, but not acknowledged: {reason}. "
        f"It may have been delivered: look in {provider}'s log before sending it again.",
    )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _seconds(headers: Any) -> float:
    """Retry-After, which is a number of seconds or a date."""
    given, seconds = headers.get("retry-after", ""), 0.0
    with suppress(ValueError):
        is_number = re.fullmatch(r"[\d.]+", given)
        seconds = (
            float(given) if is_number else parsedate_to_datetime(given).timestamp() - time.time()
        )
    return min(max(seconds, 0.0), MAX_RETRY_AFTER)
