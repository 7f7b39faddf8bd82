"""A short notation for a component's HTML.

- `{name}` is a value. An attribute or a declaration that is only `{name}` goes if there is none.
- `{color; padding*;}` declares each property from the value of that name, and `*` adds its sides.
  `TYPE` there stands for the usual properties of text.
- `<mso>…</mso>` is for Outlook only, and `<table plain` starts a table that is only for layout.
- Line breaks and indentation mean nothing.
"""

import re
from collections.abc import Mapping

MSO_START, MSO_END = "<!--[if mso | IE]>", "<![endif]-->"

_SHORTHANDS = {
    "TYPE": "font-family; font-size; font-style; font-weight; line-height; text-decoration; color;",
    "<mso>": MSO_START,
    "</mso>": MSO_END,
    "<table plain": '<table border="0" cellpadding="0" cellspacing="0" role="presentation"',
}
_SIDES = ("", "-top", "-right", "-bottom", "-left")
_INDENTATION = re.compile(r"(?<=[>;}])\n\s*(?![\w-]+=|\s)|\n\s*(?=[<{])")
_PROPERTIES = re.compile(r"\{([\w\s*;-]+;)\}")
_SLOT = re.compile(
    r'( [\w-]+=")\{([\w-]+)\}(")|((?<![\w-])[\w-]+:)\{([\w-]+)\}(;)|()\{([\w-]+)\}()'
)


class Form:
    """HTML with gaps for an element's attributes and for what is computed from them."""

    def __init__(self, notation: str, prefix: str = "") -> None:
        """`prefix` goes before the name of each value that a `{property;}` is declared from."""
        text = " ".join(_INDENTATION.sub("", notation).split())
        for short, full in _SHORTHANDS.items():
            text = text.replace(short, full)
        text = _PROPERTIES.sub(lambda found: _declarations(found[1], prefix), text)
        #: The text around the gaps.
        self._pieces = _SLOT.split(text)[:: _SLOT.groups + 1]
        #: By name: each piece that a value follows, and the text before and after the value.
        self._slots: dict[str, list[tuple[int, str, str]]] = {}
        for index, slot in enumerate(_SLOT.finditer(text)):
            before, name, after = (group for group in slot.groups() if group is not None)
            self._slots.setdefault(name, []).append((index, self._pieces[index] + before, after))

    def __call__(self, attributes: Mapping[str, object], **computed: object) -> str:
        pieces, slots = self._pieces.copy(), self._slots
        for name, value in {**attributes, **computed}.items():
            if name in slots and value is not None:
                for index, before, after in slots[name]:
                    pieces[index] = f"{before}{value}{after}"
        return "".join(pieces)


def _declarations(properties: str, prefix: str) -> str:
    return "".join(
        f"{name}:{{{prefix}{name}}};"
        for written in properties.replace(";", " ").split()
        for name in ([written[:-1] + s for s in _SIDES] if written[-1] == "*" else [written])
    )
