"""`{% trans %}`, which Jinja parses into calls, and the gettext functions."""

import re
from typing import Any

from jinja2 import nodes
from jinja2.ext import InternationalizationExtension
from jinja2.parser import Parser

from renderers.engines.jinja.runtime import Arguments, Names, Output, Writer
from renderers.engines.jinja.undefined import Missing
from renderers.errors import TemplateRenderError
from renderers.runtime.language import Language
from renderers.runtime.printing import printable
from renderers.runtime.translate import Message
from renderers.skeleton import HOLE

#: What each function takes by position.
SIGNATURES = {
    "_": ("message",),
    "gettext": ("message",),
    "ngettext": ("message", "plural", "count"),
    "pgettext": ("context", "message"),
    "npgettext": ("context", "message", "plural", "count"),
}
_LINE_BREAK = re.compile(r"(?<!\s)[^\S\n]*\n\s*")


def _trimmed(message: str) -> str:
    return _LINE_BREAK.sub(" ", message.strip())


class TransTag(InternationalizationExtension):
    def parse(self, parser: Parser) -> list[nodes.Node]:
        # Jinja gives no line to the assignment that it makes of a call in the first argument.
        line = parser.stream.current.lineno
        parsed = super().parse(parser)
        return [
            node.set_lineno(line) for node in (parsed if isinstance(parsed, list) else [parsed])
        ]

    def _trim_whitespace(self, string: str, _ws_re: object = None) -> str:
        # Jinja's own pattern is quadratic in a run of spaces.
        return _trimmed(string)


def _roles(call: nodes.Call) -> tuple[str, ...]:
    return SIGNATURES.get(call.node.name, ()) if isinstance(call.node, nodes.Name) else ()


def written_arguments(call: nodes.Call) -> dict[str, str]:
    """The texts that the template spells out in a gettext call, by their role."""
    given = zip(_roles(call), call.args, strict=False)
    values = {role: node.value for role, node in given if isinstance(node, nodes.Const)}
    return {role: value for role, value in values.items() if isinstance(value, str)}


def written_message(call: nodes.Call) -> str | None:
    """The id that a gettext call looks up, if the template spells out it and its plural."""
    texts = written_arguments(call)
    return None if "plural" in _roles(call) and "plural" not in texts else texts.get("message")


def other_spellings(message: str) -> tuple[str, ...]:
    """The ids that `pybabel extract` gives under its `trimmed` and `newstyle_gettext` options."""
    spellings = [message, _trimmed(message)]
    if "%(" not in message:
        spellings += [spelling.replace("%%", "%") for spelling in spellings]
    return tuple(dict.fromkeys(spellings))[1:]


class Gettext(Writer):
    """One of the gettext functions. `call` is given where the template calls it by name."""

    __slots__ = ("_authored", "_is_fixed", "_name", "_roles", "_spellings")

    def __init__(self, name: str, call: nodes.Call | None = None) -> None:
        message = written_message(call) if call else None
        self._name = name
        self._roles = SIGNATURES[name]
        self._authored = message is not None
        self._is_fixed = call is not None and tuple(written_arguments(call)) == self._roles
        self._spellings = () if message is None else other_spellings(message)

    def write(self, out: Output, args: Arguments, named: Names) -> None:
        language = out.run.language
        message = language.fixed_messages.get(self) or self._look_up(language, args)
        out.chunks.append(message.text)
        if HOLE in message.text:
            out.values += message.values(named)

    def _look_up(self, language: Language, args: Arguments) -> Message:
        if len(args) != len(self._roles):
            raise TemplateRenderError(
                f"{self._name}() takes {', '.join(self._roles)}, and then values by name"
            )
        context = plural = None
        count: Any = 1
        if self._roles[0] == "context":
            context, args = printable(args[0]), args[1:]
        message = args[0] if self._authored else printable(args[0])
        if len(args) > 1:
            plural, count = printable(args[1]), 0 if type(args[2]) is Missing else args[2]
        if self._spellings and language.catalogues:
            message = self._known_spelling(language, message, context)
        found = Message(message, self._authored, plural, count, context)
        if self._is_fixed and plural is None:
            language.fixed_messages[self] = found
        return found

    def _known_spelling(self, language: Language, message: str, context: str | None) -> str:
        for spelling in (message, *self._spellings):
            if language.translate(spelling, context=context) is not spelling:
                return spelling
        return message
