"""What a provider's answer means, or its silence."""

import re
import ssl
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from typing import Any, Self

from studio.mail.delivery import About, DeliveryError, Failure, UnreachableError, in_doubt, one_line
from studio.mail.transports.providers.codes import (
    ACCOUNT,
    IN_DOUBT,
    MESSAGE,
    QUOTA,
    Meaning,
    meaning_of_code,
)
from studio.mail.transports.wording import interpret, stops_other_mail

MAX_RETRY_AFTER = 24 * 3600.0

#: What a status means when the words say nothing.
_STATUSES = {
    **dict.fromkeys((401, 402, 404, 405), ACCOUNT),
    # Trial accounts answer 403 for some recipients only.
    403: (Failure.NEEDS_OPERATOR, About.UNCLEAR),
    **dict.fromkeys((408, 409), (Failure.TEMPORARY, About.UNCLEAR)),
    413: MESSAGE,
}
#: boto's errors from before it has made a request.
_NOT_SET_UP = re.compile("Credential|Token|Region|Profile|Config|ParamValidation")


@dataclass(frozen=True, slots=True)
class Answer:
    """An HTTP response, whether requests or boto got it."""

    backend: str
    status: int
    body: str = field(repr=False)
    secrets: Sequence[str] = field(repr=False)
    retry_after: float
    #: SendGrid gives its id for a message only as a header, which Anymail does not read.
    message_id: str | None

    @classmethod
    def of(cls, backend: str, response: Any, secrets: Sequence[str]) -> Self:
        if isinstance(response, dict):
            details, error = response["ResponseMetadata"], response.get("Error", {})
            status, headers = details["HTTPStatusCode"], details["HTTPHeaders"]
            body = f"{error.get('Code', '')}: {error.get('Message', '')}"
        else:
            status, headers, body = response.status_code, response.headers, response.text
        return cls(backend, status, body, secrets, _seconds(headers), headers.get("x-message-id"))

    @property
    def words(self) -> str:
        return one_line(f"{self.status} {self.body}", self.secrets)

    @property
    def is_positive(self) -> bool:
        return 200 <= self.status < 300

    def about(self, address: str) -> Self:
        """The answer, cut down to its member or its JSON object for one recipient."""
        quoted = re.escape(f'"{address}"')
        part = re.search(rf'{quoted}: ?"[^"]*"', self.body, re.I) or re.search(
            rf"\{{[^{{}}]*{quoted}[^{{}}]*\}}", self.body, re.I
        )
        return replace(self, body=part[0]) if part else self

    def meaning(self, of_success: Meaning = IN_DOUBT) -> Meaning:
        """By the provider's code, or else the status and words. `of_success` is for a bare 2xx."""
        # SparkPost's 420 is a quota.
        if self.status in (420, 429):
            return QUOTA
        if meaning := meaning_of_code(self.backend, self.body):
            return meaning
        if self.status == 503:
            return Failure.TEMPORARY, About.SERVER
        if self.is_positive:
            return of_success
        # The server read the request, and may have failed after it had taken the message.
        if self.status >= 500:
            return IN_DOUBT
        failure, about = interpret(self.words, temporary=False)
        if about is About.UNCLEAR:
            return _STATUSES.get(self.status, (failure, about))
        # The words may quote the request, so by themselves they do not stop other mail.
        is_sure = self.status in (401, 402, 403) or stops_other_mail(about, self.words, "")
        return failure, About.UNCLEAR if about is About.ACCOUNT and not is_sure else about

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
