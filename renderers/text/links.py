"""What the text part says after a link's label."""

from renderers.text.joints import settle

_SCHEMES = ("", "https://", "http://", "mailto:", "tel:")
_NOWHERE = frozenset(_SCHEMES)


def link_note(label: str, url: str) -> str:
    """The URL in brackets, or nothing if it leads nowhere or the label already says it."""
    if url in _NOWHERE or url[0] == "#":
        return ""
    if not label.isprintable():
        label = settle(label)
    if label in url or url in label:
        said, address = label.rstrip("/"), url.rstrip("/")
        if address.endswith(said) and address.removesuffix(said) in _SCHEMES:
            return ""
        if url in label.split():
            return ""
    return f" ({url})"
