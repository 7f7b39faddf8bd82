"""Rendering one of the project's emails, and sending it."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core import mail
from django.http import HttpRequest
from django.utils import translation

from renderers import RenderedEmail
from studio.contrib.django.backend import mail_queue

if TYPE_CHECKING:
    from studio.worker import Enqueued, Job

#: With one of these, as under the test runner, the project wants no email to leave.
_KEPT_BY = {
    f"django.core.mail.backends.{name}" for name in ("locmem", "console", "filebased", "dummy")
}


def render_email(
    name: str, context: Any = None, locale: str | None = None, request: HttpRequest | None = None
) -> RenderedEmail:
    """`name` is a template's, less its suffixes. The locale is the active language by default.

    With `request`, the context processors run, as they do for `render_to_string`.
    """
    from studio.contrib.django.application import REQUEST, project_renderer

    outer = REQUEST.set(request)
    try:
        return project_renderer().render(name, context, _language(locale))
    finally:
        REQUEST.reset(outer)


def send_email(
    name: str,
    context: Any = None,
    *,
    locale: str | None = None,
    request: HttpRequest | None = None,
    **fields: Any,
) -> "Enqueued | None":
    """Render now, and queue the result. `fields` are those of a job, such as `to` and `key`.

    Gives None if the job waits for a commit, or if a backend for tests or development took it.
    """
    from studio.contrib.django.anymail_options import with_send_defaults
    from studio.contrib.django.transactions import Deferred, enqueue
    from studio.contrib.fields import job_fields, with_links
    from studio.worker import Job

    transaction = fields.pop("transaction", None)
    context, fields = with_links(context, with_send_defaults(fields))
    email = render_email(name, context, locale, request)
    job = Job.from_fields(job_fields(email, fields, lambda tag: translation.override(tag.lower())))
    mailers = getattr(mail, "mailers", None)  # Since Django 6.1.
    backend = mailers.get("default") if mailers else mail.get_connection()
    if backend and type(backend).__module__ in _KEPT_BY:
        backend.send_messages([_django_message(job)])
        return None
    [result] = enqueue(mail_queue(), [job], transaction)
    if result.error:
        raise result.error
    return None if isinstance(result, Deferred) else result


def _language(locale: str | None) -> str | None:
    """One of `LANGUAGES`, if the project has chosen them, since URLs may start with it."""
    code = locale.replace("_", "-").lower() if locale else translation.get_language()
    if code and locale and settings.is_overridden("LANGUAGES"):
        with suppress(LookupError):
            return translation.get_supported_language_variant(code)
        return None
    return code


def _django_message(job: "Job") -> mail.EmailMessage:
    from studio.mail import parse_addresses

    job.to_json()  # What the queue would refuse must fail in a test too.
    email = job.content
    assert email

    def listed(addresses: Any) -> list[str]:
        return list(map(str, parse_addresses(addresses)))

    message = mail.EmailMultiAlternatives(
        subject=job.subject or email.subject,
        body=email.text,
        from_email=str(job.sender or email.sender),
        to=listed(job.to),
        cc=listed(job.cc),
        bcc=listed(job.bcc),
        reply_to=listed(job.reply_to or email.reply_to),
        headers={**email.headers, **(job.headers or {})},
        attachments=[(file.filename, file.data, file.media_type) for file in job.attachments],
    )
    if email.html is not None:
        message.attach_alternative(email.html, "text/html")
    message.job = job  # type: ignore[attr-defined]
    return message
