"""An email: what its name may be, and what rendering it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from renderers.errors import TemplateNotFoundError


@dataclass(frozen=True, slots=True)
class Image:
    """A local image that the HTML names as `cid:<content_id>`."""

    content_id: str
    file: str
    media_type: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class RenderedEmail:
    #: One line, or empty when the email has no subject.
    subject: str
    #: None for a text-only email.
    html: str | None
    text: str
    #: The language that was used, which may be a fallback from the one asked for.
    locale: str = "en"
    preheader: str | None = None
    sender: str | None = None
    reply_to: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    images: tuple[Image, ...] = ()
    #: Which email this is, such as `orders/shipped`, where that is known.
    name: str | None = field(default=None, compare=False)


def check_name(name: str) -> None:
    """Refuse what is a path, and not the name of something visible inside the root."""
    if not isinstance(name, str) or len(name) > 1000:
        raise TemplateNotFoundError("a template's name must be a short text", phase="load")
    segments = name.split("/")
    if "\\" in name or "\0" in name or name[1:3] == ":/" or any(s[:1] in "." for s in segments):
        raise TemplateNotFoundError(
            f"{name!r} is not a name. Names look like orders/shipped: they stay inside the "
            "template folder, use forward slashes, and name no dotfile",
            phase="load",
        )
