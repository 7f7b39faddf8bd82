"""What a template needs, as far as its text tells. A program may well do more."""

import re
from collections.abc import Collection, Iterator

from renderers.engines.node.tags import STRING, Tag, matches, tags_of
from renderers.engines.node.variables import bound_names, free_calls, props_of, variables_in
from renderers.engines.outline import Include, Mention, Outline
from renderers.engines.protocol import Source

_CALLED_NAME = rf"\s*+\(\s*+(?:(?P<name>{STRING})\s*+[,)])?"
#: Pug and React take in other files while compiling, so a missing one is an error by then.
_INCLUDES = {
    "ejs": rf"(?<![\w$.])include{_CALLED_NAME}",
    "eta": rf"(?<![\w$.])(?:include|includeAsync|layout){_CALLED_NAME}",
    "nunjucks": rf"\A(?:include|extends|import|from)\s++(?:(?P<name>{STRING})\s*+(?![+~|]|if\b))?"
    r"(?P<optional>.*ignore missing)?",
}
_MESSAGE = rf"(?<![\w$])t\(\s*+({STRING})\s*+[,)]|({STRING})\s*+\|\s*+t\b"
_MESSAGE_OPTION = rf"\b(plural|context)\s*+[:=]\s*+({STRING})"
_LONGEST_CALL = 2000
_CALL = r"(?<![\w$])([\w$]++)\("
_FILTER = r"\|\s*+(\w++)"


def outline(source: Source, absorbed: Collection[Source], helpers: Collection[str]) -> Outline:
    """What the `absorbed` files use counts as used on the first line of `source`."""
    engine, own = source.engine, tags_of(source)
    others = [Tag(tag.code, source.first_line, tag.printed) for s in absorbed for tag in tags_of(s)]
    tags = own + others
    bound = frozenset[str]() if engine == "react" else bound_names(tags)
    called = _matches(f"{_CALL}|{_FILTER}" if engine == "nunjucks" else _CALL, tags)
    mentions = (Mention(found[found.lastindex or 0], line) for found, line in called)
    known = {*helpers, *free_calls(tags, engine, bound)}
    return Outline(
        variables=tuple(
            props_of(source) if engine == "react" else variables_in(tags, engine, bound)
        ),
        includes=tuple(_includes(own, engine)),
        helpers=tuple(mention for mention in mentions if mention.name in known),
        messages=tuple(_message(found, line) for found, line in _matches(_MESSAGE, tags)),
        assigned=bound if engine == "nunjucks" else frozenset(),
    )


def _message(found: re.Match[str], line: int) -> Mention:
    """Its plural and context are the first that are written before the next message."""
    rest = found.string[found.end() : found.end() + _LONGEST_CALL]
    rest = "" if found[0].endswith(")") else re.split(r"(?<![\w$])t\(", rest)[0]
    texts = {key: _unquote(text) for key, text in reversed(re.findall(_MESSAGE_OPTION, rest))}
    name = _unquote(found[1] or found[2])
    return Mention(name, line, plural=texts.get("plural"), context=texts.get("context"))


def included_name(written: str, engine: str) -> str:
    """To EJS, Eta and Pug, a name that starts with a slash is one from the root."""
    return written if engine == "nunjucks" else written.removeprefix("/")


def _matches(pattern: str, tags: list[Tag]) -> Iterator[tuple[re.Match[str], int]]:
    return (found for tag in tags for found in matches(pattern, tag.code, tag.line))


def _includes(tags: list[Tag], engine: str) -> Iterator[Include]:
    for found, line in _matches(_INCLUDES[engine], tags) if engine in _INCLUDES else ():
        name = found["name"] and included_name(_unquote(found["name"]), engine)
        yield Include(name, line, optional=bool(found.groupdict().get("optional")))


def _unquote(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], literal[1:-1])
