"""Template tags that an author has put out of use with a comment in HTML or CSS."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from renderers.engines import ENGINES
from renderers.engines.blocks import Blocks
from renderers.engines.protocol import Source
from renderers.engines.tags import Tag, paired_tags
from renderers.files.names import parse_file_name
from renderers.markup.patterns import CSS_COMMENT
from renderers.markup.tokens import Kind, replace_spans, tokenise

_MARKDOWN_CODE = re.compile(r"(`++|~{3,}+).*?(?:\1|\Z)", re.S)
_CSS_COMMENT_OR_STRING = re.compile(rf"""({CSS_COMMENT})|"[^"\n]*+"?|'[^'\n]*+'?""", re.S)


@lru_cache(maxsize=64)
def without_commented_tags(source: Source) -> Source:
    """With blanks for the tags that can print only into a comment, which no reader sees.

    Outlook's conditional comments are content, and keep theirs.
    """
    if not source.html or not re.search(r"<!--|/\*", source.text):
        return source
    syntax = ENGINES[source.engine].syntax
    tags = paired_tags(source.text, syntax)
    masked = replace_spans(source.text, ((t.start, t.end, "x" * len(t.text)) for t in tags))
    if "markdown" in parse_file_name(source.file).suffixes:
        masked = _MARKDOWN_CODE.sub(lambda code: "x" * len(code[0]), masked)
    starts, closers = [tag.start for tag in tags], {tag.closer for tag in tags}
    blanks: list[tuple[int, int, str]] = []
    for start, end in _comments(masked):
        inside = tags[bisect(starts, start) : bisect(starts, end - 1)]
        if _only_print(inside, closers, syntax.blocks or Blocks()):
            blanks += ((tag.start, tag.end, re.sub(".", " ", tag.text)) for tag in inside)
    return replace(source, text=replace_spans(source.text, blanks))


def _comments(html: str) -> Iterator[tuple[int, int]]:
    for token in tokenise(html):
        if token.kind is Kind.COMMENT and token.text.endswith("-->"):
            yield token.start, token.end
        elif token.name == "style":
            css = _CSS_COMMENT_OR_STRING.finditer(html, token.content_start, token.end)
            yield from (found.span() for found in css if found[1] and found[1].endswith("*/"))


def _only_print(tags: list[Tag], closers: set[Tag | None], blocks: Blocks) -> bool:
    """False if they set a name, or belong to a block that goes on outside the comment."""
    depth = 0
    for tag in tags:
        depth += bool(tag.closer) - (tag in closers)
        sets = re.match(blocks.quiet, tag.text) and not re.match(blocks.conditional, tag.text)
        if sets or depth < 0 or (not depth and re.match(blocks.divides, tag.text)):
            return False
    return depth == 0
