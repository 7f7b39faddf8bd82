"""The text part of an email, derived from its HTML."""

from renderers.text.characters import BLANKS, is_plain, tidy
from renderers.text.joints import settle
from renderers.text.links import link_note
from renderers.text.writer import ATTRIBUTES_READ, derive_text

__all__ = ["ATTRIBUTES_READ", "BLANKS", "derive_text", "is_plain", "link_note", "settle", "tidy"]
