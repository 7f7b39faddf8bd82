"""The language of one render, and its translations."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from gettext import c2py
from typing import Any

#: gettext joins a message's context to its id with this.
CONTEXT_SEPARATOR = "\x04"


@dataclass(frozen=True)
class Catalogue:
    """The usable translations of one file: each id with its plural forms."""

    messages: Mapping[str, tuple[str, ...]]
    plural_rule: str = "n != 1"

    @cached_property
    def plural_form(self) -> Callable[[int], int]:
        return c2py(self.plural_rule)

    def compiled(self) -> str:
        """As a bundle stores it: JSON, which is read without Babel."""
        stored = {"plural_rule": self.plural_rule, "messages": self.messages}
        return json.dumps(stored, indent=0, ensure_ascii=False)


@dataclass(frozen=True, slots=True)
class Language:
    """The locale and the catalogues of one render."""

    #: The effective locale, which chose the variant and the catalogues.
    locale: str
    #: The locale for numbers and dates: the same language, with the region that was asked for.
    formats: str
    #: Most specific first.
    catalogues: tuple[Catalogue, ...] = field(default=(), repr=False)
    #: By its place in a template, each message that is the same in every render.
    fixed_messages: dict[object, Any] = field(default_factory=dict, repr=False, compare=False)

    def translate(
        self, message: str, plural: str | None = None, count: float = 1, context: str | None = None
    ) -> str:
        """The translation, its `%(name)s` placeholders unfilled, or else the message itself."""
        key = message if context is None else context + CONTEXT_SEPARATOR + message
        for catalogue in self.catalogues:
            if forms := catalogue.messages.get(key):
                form = 0 if plural is None else catalogue.plural_form(_whole(count))
                if form < len(forms) and forms[form]:
                    return forms[form]
        return message if plural is None or count == 1 else plural


def _whole(count: float) -> int:
    # gettext rules take integers. Fractions are plural in most languages: "1.5 hours".
    return abs(int(count)) if count == int(count) else 2
