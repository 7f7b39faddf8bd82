"""The inside of a Handlebars tag: paths, constants, subexpressions and named arguments."""

import re
from collections import Counter

from renderers.engines.handlebars.parsing.cursor import Cursor
from renderers.engines.handlebars.syntax import Call, Constant, Expression, Path
from renderers.errors import TemplateSyntaxError

_WORD = r"""[^\s!"\#%-,./;->@\[-^`{-~]++"""
_BRACKETED = r"\[(?:\\\]|[^\]])*+\]"
_NAME = rf"(?:{_WORD}|{_BRACKETED})"
_SEGMENT = rf"(?:{_NAME}|\.\.|\.(?=[=~}}\s/.)|]))"
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<end>(?=[~}})]))
      | (?P<open>\()
      | as\s++\|(?P<parameters>[^|}}]*+)\|
      | (?P<key>{_NAME})\s*+=
      | (?P<string>"(?:\\"|[^"])*+"|'(?:\\'|[^'])*+')
      | (?P<constant>-?[0-9]{{1,300}}+(?:\.[0-9]++)?|true|false|null|undefined)(?=[~}}\s)])
      | (?P<path>@?{_SEGMENT}(?:[./]{_SEGMENT})*+)(?=[~}}\s)])
    )""",
    re.VERBOSE,
)
_SEGMENTS = re.compile(rf"({_NAME}|\.\.|\.)[./]?")
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
# The clock is read between tags, so no one tag may take long.
_MOST_ARGUMENTS = 1000


class ExpressionParser:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._paths: dict[str, Path] = {}
        #: How many each tag has, by where it starts.
        self._arguments: Counter[int] = Counter()

    def call(self, depth: int = 0) -> Call:
        """Read a name and its arguments."""
        return Call(self.name(), *self.arguments(depth))

    def name(self) -> Path:
        """Read a path. A constant in its place, as in `{{"first name"}}`, is a key."""
        kind, text = self._take()
        if kind == "path":
            return self._path(text)
        if kind not in ("string", "constant"):
            raise self.unexpected("a name")
        key = _unquote(text) if kind == "string" else text
        return Path(key, (key,))

    def partial_name(self) -> str | Expression:
        kind = self._peek()
        if kind == "open":
            return self._expression(0)
        if kind == "path":
            return _spelling(self._take()[1])
        return self.name().text

    def arguments(
        self, depth: int = 0
    ) -> tuple[tuple[Expression, ...], tuple[tuple[str, Expression], ...]]:
        positional: list[Expression] = []
        named: list[tuple[str, Expression]] = []
        while (kind := self._peek()) not in ("end", "parameters"):
            if kind == "key":
                named.append((_unbracket(self._take()[1]), self._expression(depth)))
            elif named:
                raise self.unexpected("key=value, since named arguments come last,")
            else:
                positional.append(self._expression(depth))
        return tuple(positional), tuple(named)

    def parameters(self) -> tuple[str, ...]:
        """Read `as |item index|`, if it is there."""
        if self._peek() != "parameters":
            return ()
        if names := self._take()[1].split():
            return tuple(map(_unbracket, names))
        raise self.unexpected("a name between the bars")

    def unexpected(self, wanted: str) -> TemplateSyntaxError:
        return self._cursor.error(f"expected {wanted} in {self._cursor.excerpt()}")

    def _expression(self, depth: int) -> Expression:
        self._arguments[self._cursor.tag_start] += 1
        if self._arguments[self._cursor.tag_start] > _MOST_ARGUMENTS:
            raise self.unexpected(f"at most {_MOST_ARGUMENTS:,} arguments")
        kind, text = self._take()
        if kind == "path":
            return self._path(text)
        if kind == "string":
            return Constant(_unquote(text))
        if kind == "constant":
            if text in _KEYWORDS:
                return Constant(_KEYWORDS[text])
            return Constant(float(text) if "." in text else int(text))
        if kind != "open":
            raise self.unexpected("a value")
        self._cursor.check_depth(depth + 1)
        call = self.call(depth + 1)
        if self._take()[0] != "end" or not self._cursor.text.startswith(")", self._cursor.position):
            raise self.unexpected("a closing )")
        self._cursor.position += 1
        return call

    def _path(self, text: str) -> Path:
        if known := self._paths.get(text):
            return known
        parts: list[str] = []
        depth, scoped = 0, False
        for segment in _SEGMENTS.findall(text.removeprefix("@")):
            if segment not in ("this", ".", ".."):
                parts.append(_unbracket(segment))
            elif parts:
                raise self._cursor.error(
                    f"{segment} can only start a path, in {self._cursor.excerpt()}"
                )
            else:
                scoped = True
                depth += segment == ".."
        self._cursor.check_depth(depth + len(parts))
        path = self._paths[text] = Path(
            _spelling(text), tuple(parts), depth, text[0] == "@", scoped
        )
        return path

    def _match(self) -> re.Match[str]:
        token = _TOKEN.match(self._cursor.text, self._cursor.position)
        if token is None:
            raise self.unexpected("a name, a quoted string, a number or the closing }}")
        return token

    def _peek(self) -> str | None:
        """The kind of the next token."""
        return self._match().lastgroup

    def _take(self) -> tuple[str, str]:
        token = self._match()
        self._cursor.position = token.end()
        kind = str(token.lastgroup)
        return kind, token[kind]


def _unquote(string: str) -> str:
    return string[1:-1].replace("\\" + string[0], string[0])


def _unbracket(name: str) -> str:
    return re.sub(r"\\([\\\]])", r"\1", name[1:-1]) if name[0] == "[" else name


def _spelling(path: str) -> str:
    return path.replace("[", "").replace("]", "")
