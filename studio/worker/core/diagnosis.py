"""From an exception to a code and a detail that are safe to store.

An exception's message may quote an address or a value, so only its class and place are kept,
with the names that a template spells out and a server's words less any address.
"""

import traceback
from pathlib import Path

from renderers import (
    MissingVariableError,
    TemplateError,
    TemplateLimitError,
    TemplateLoadError,
    TemplateNotFoundError,
    UnknownHelperError,
)
from studio.mail import CircuitOpenError, DeliveryError, Failure, MailError
from studio.worker.errors import (
    AttemptError,
    Code,
    InvalidJobError,
    KeyConflictError,
    NewerFormatError,
    QueueUnavailableError,
)

_DELIVERY_CODES = {
    Failure.TEMPORARY: Code.TEMPORARY,
    Failure.THROTTLED: Code.THROTTLED,
    Failure.PERMANENT: Code.REJECTED,
    Failure.NEEDS_OPERATOR: Code.SMTP_SETUP,
    Failure.UNKNOWN: Code.CONNECTION_LOST,
}


def diagnose(cause: Exception, is_submitted: bool) -> AttemptError:
    if isinstance(cause, AttemptError):
        return cause
    error = AttemptError(*_code_and_detail(cause, is_submitted))
    error.__cause__ = cause
    if isinstance(cause, CircuitOpenError):
        error.is_circuit_open = True
        if cause.was_rejected:
            error.code = Code.REJECTED
        # When all mail stops the worker waits instead, and the job stays free for other workers.
        error.wait = 0.0 if cause.is_total else cause.retry_after
    return error


def _code_and_detail(cause: Exception, is_submitted: bool) -> tuple[Code, str]:
    match cause:
        case DeliveryError(failure=Failure.TEMPORARY, reason=""):
            return Code.CONNECTION, cause.summary
        case DeliveryError():
            return _DELIVERY_CODES[cause.failure], cause.summary
        case _ if is_submitted:
            return Code.CONNECTION_LOST, _origin(cause)
        case MailError():
            return Code.INVALID_MESSAGE, cause.summary
        case TemplateError():
            place = ":".join(str(part) for part in (cause.file, cause.line) if part)
            is_named = isinstance(cause, MissingVariableError | UnknownHelperError) and cause.name
            what = type(cause).__name__ + (f" ({cause.name})" if is_named else "")
            return _template_code(cause), what + (place and f" at {place}")
        case NewerFormatError():
            return Code.NEWER_VERSION, str(cause)
        case KeyConflictError():
            return Code.INVALID_JOB, "its key is in use for a different message"
        case InvalidJobError():
            return Code.INVALID_JOB, "not in the job format; `mailstudio enqueue` would say why"
        case QueueUnavailableError():
            return Code.INTERRUPTED, "the queue's store was unavailable"
    return Code.INTERNAL, _origin(cause)


def _template_code(cause: TemplateError) -> Code:
    match cause:
        case TemplateNotFoundError():
            return Code.TEMPLATE_NOT_FOUND
        case TemplateLoadError():
            return Code.LOADER_UNAVAILABLE
        case TemplateLimitError(limit="timeout"):
            return Code.RENDER_TIMEOUT
    return Code.RENDER_ERROR


def _origin(cause: Exception) -> str:
    frame = traceback.extract_tb(cause.__traceback__)[-1]
    return f"{type(cause).__name__} at {Path(frame.filename).name}:{frame.lineno}"
