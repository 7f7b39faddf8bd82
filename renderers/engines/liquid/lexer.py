"""Splitting a template into text and tags, as tokens for python-liquid's parser.

The library's own patterns backtrack, for minutes on a long tag that is never closed, and nothing
can interrupt a match. This takes linear time.
"""

import re
from collections.abc import Iterator

from renderers.engines.liquid import library

_OPENING = re.compile(r"\{([{%])(-?)")
_TAG_OPENING = re.compile(r"\{(%)(-?)")
_NAME = re.compile(r"\s*(#|\w*)\s*")
_STRING = re.compile(r"""'[^']*+'|"[^"]*+" """, re.VERBOSE)
_LINE = re.compile(r"\S[^\n]*")
_VERBATIM_END = {name: re.compile(rf"\{{%-?\s*end{name}\s*(-?)%\}}") for name in ("raw", "doc")}


def tokenize_template(text: str) -> Iterator[library.Token]:
    position = 0
    trim = False
    comments: list[library.Token] = []
    while True:
        opening = (_TAG_OPENING if comments else _OPENING).search(text, position)
        content = text[position : opening.start() if opening else None]
        content = content.lstrip() if trim else content
        content = content.rstrip() if opening and opening[2] else content
        if content and not comments:
            yield library.Token(library.TOKEN_CONTENT, content, position, text)
        if not opening:
            break

        output = library.Token(library.TOKEN_OUTPUT, "", opening.start(), text)
        closing = "}}" if opening[1] == "{" else "%}"
        end = text.find(closing, opening.end())
        if end < 0 or (not comments and _runs_on(text[opening.end() : end])):
            raise library.LiquidSyntaxError(
                f"{{{opening[1]} is never closed: add {closing}", token=output
            )
        position = end + 2
        trim = text[end - 1] == "-"
        inside = text[opening.end() : end - trim]
        if closing == "}}":
            yield output
            yield library.Token(library.TOKEN_EXPRESSION, inside, opening.end(), text)
            continue

        tag, *expression = _tag(inside, opening.end(), text)
        if tag.value in _VERBATIM_END and not expression:
            end_tag = _VERBATIM_END[tag.value].search(text, position)
            if not end_tag:
                raise never_closed(tag)
            if tag.value == "raw" and not comments:
                yield library.Token(
                    library.TOKEN_CONTENT, text[position : end_tag.start()], position, text
                )
            position, trim = end_tag.end(), bool(end_tag[1])
        elif not _is_commented(tag, comments):
            yield tag
            yield from expression
    if comments:
        raise never_closed(comments[0])


def _runs_on(inside: str) -> bool:
    """Whether another tag opens inside this one, whose closing braces are then the other's."""
    if "{" not in inside or inside.lstrip().startswith(("#", "liquid", "comment")):
        return False
    return _OPENING.search(_STRING.sub("", inside)) is not None


def tokenize_lines(body: library.Token) -> Iterator[library.Token]:
    """The inside of `{% liquid %}`, where each line is a tag."""
    comments: list[library.Token] = []
    for line in _LINE.finditer(body.value):
        tokens = _tag(line[0], body.start_index + line.start(), body.source)
        if not _is_commented(tokens[0], comments):
            yield from tokens
    if comments:
        raise never_closed(comments[0])


def never_closed(tag: library.Token) -> library.LiquidSyntaxError:
    name = tag.value
    return library.LiquidSyntaxError(
        f"{{% {name} %}} is never closed: add {{% end{name} %}}", token=tag
    )


def _tag(inside: str, offset: int, text: str) -> list[library.Token]:
    """The tag's name, and its expression if it has one."""
    name = _NAME.match(inside)
    assert name, "the pattern matches an empty text too"
    tag = library.Token(library.TOKEN_TAG, name[1], offset + name.start(1), text)
    expression = inside[name.end() :].rstrip()
    if tag.value == "#":
        # The library's check of a comment's lines is quadratic in the blank ones.
        expression = "\n".join(_LINE.findall(expression))
    if not expression:
        return [tag]
    return [tag, library.Token(library.TOKEN_EXPRESSION, expression, offset + name.end(), text)]


def _is_commented(tag: library.Token, open_comments: list[library.Token]) -> bool:
    if tag.value == "comment":
        open_comments.append(tag)
    elif tag.value == "endcomment" and open_comments:
        open_comments.pop()
        return True
    return bool(open_comments)
