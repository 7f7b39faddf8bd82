"""A job's fields, from the forms in which applications give them."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from renderers import RenderedEmail, fields_of
from studio.mail import Address, Attachment, InvalidMessageError
from studio.worker import InvalidJobError

#: Makes a locale the current one, for lazy text.
Translating = Callable[[str], AbstractContextManager[object]]


def with_links(context: Any, fields: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The context with the links that the fields ask for, and the fields to go with it.

    The worker makes the recipient pages' links, so the email is rendered with placeholders. They
    are random, so that no value can pose as one.
    """
    placeholder = f"https://{secrets.token_hex(16)}.invalid/"
    asked = {
        "view_in_browser_url": fields.get("view_in_browser"),
        "unsubscribe_url": fields.get("unsubscribe"),
    }
    links = {
        name: value if isinstance(value, str) else placeholder + name
        for name, value in asked.items()
        if value
    }
    variables = context if isinstance(context, Mapping | None) else fields_of(context)
    if not links or (variables is None and context is not None):
        return context, dict(fields)
    return {**links, **(variables or {})}, {**fields, "link_placeholder": placeholder}


def job_fields(
    email: RenderedEmail, fields: Mapping[str, Any], translating: Translating
) -> dict[str, Any]:
    """The fields of a job that sends this email, with lazy text in the email's language."""
    with translating(email.locale):
        try:
            plain = {name: _READERS.get(name, resolved)(value) for name, value in fields.items()}
        except InvalidMessageError as error:
            raise InvalidJobError(str(error)) from error
    if fields.get("unsubscribe") is True or fields.get("view_in_browser"):
        plain.setdefault("locale", email.locale)  # The recipient pages speak it too.
    return {**plain, "content": email}


def resolved(value: Any) -> Any:
    """The value with its lazy text as text. A queue would read it later, in another language."""
    if isinstance(value, Attachment):
        return replace(value, filename=str(value.filename))
    if isinstance(value, Mapping):
        return {resolved(key): resolved(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(resolved, value))
    is_lazy = hasattr(value, "splitlines") and not isinstance(value, str | bytes)
    return str(value) if is_lazy else value


def address_text(value: Any) -> Any:
    """Lazy text as text, and the pair `(name, address)` as one address."""
    if isinstance(value, tuple) and len(value) == 2:
        return str(Address(name=str(value[0] or ""), email=str(value[1])))
    return resolved(value)


def _addresses(value: Any) -> Any:
    # As in Flask-Mail's `recipients`, a tuple of two addresses is a list.
    is_pair = isinstance(value, tuple) and len(value) == 2 and "@" not in str(value[0])
    if is_pair or hasattr(value, "splitlines") or isinstance(value, Mapping):
        return address_text(value)
    return list(map(address_text, value)) if isinstance(value, Iterable) else value


_READERS = {
    **dict.fromkeys(("to", "cc", "bcc", "reply_to"), _addresses),
    **dict.fromkeys(("sender", "return_path"), address_text),
}
