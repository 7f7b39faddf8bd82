"""Template tags that an author has put out of use with an HTML comment."""

import re
from bisect import bisect
from dataclasses import replace
from functools import lru_cache

from renderers.engines import ENGINES
from renderers.engines.blocks import Blocks
from renderers.engines.protocol import Source
from renderers.engines.tags import Tag, paired_tags
from renderers.files.names import parse_file_name
from renderers.markup.tokens import Kind, replace_spans, tokenise

_MARKDOWN_CODE = re.compile(r"(`++|~{3,}+).*?(?:\1|\Z)", re.S)


@lru_cache(maxsize=64)
def without_commented_tags(source: Source) -> Source:
    """With blanks for the tags that can print only into a comment, which no reader sees.

    Outlook's conditional comments are content, and keep theirs.
    """
    if not source.html or "<!--" not in source.text:
        return source
    syntax = ENGINES[source.engine].syntax
    tags = paired_tags(source.text, syntax)
    masked = replace_spans(source.text, ((t.start, t.end, "x" * len(t.text)) for t in tags))
    if "markdown" in parse_file_name(source.file).suffixes:
        masked = _MARKDOWN_CODE.sub(lambda code: "x" * len(code[0]), masked)
    starts, closers = [tag.start for tag in tags], {tag.closer for tag in tags}
    blanks: list[tuple[int, int, str]] = []
    for token in tokenise(masked):
        if token.kind is Kind.COMMENT and token.text.endswith("-->"):
            inside = tags[bisect(starts, token.start) : bisect(starts, token.end - 1)]
            if _only_print(inside, closers, syntax.blocks or Blocks()):
                blanks += ((tag.start, tag.end, re.sub(".", " ", tag.text)) for tag in inside)
    return replace(source, text=replace_spans(source.text, blanks))


def _only_print(tags: list[Tag], closers: set[Tag | None], blocks: Blocks) -> bool:
    """False if they set a name, or belong to a block that goes on outside the comment."""
    depth = 0
    for tag in tags:
        depth += bool(tag.closer) - (tag in closers)
        sets = re.match(blocks.quiet, tag.text) and not re.match(blocks.conditional, tag.text)
        if sets or depth < 0 or (not depth and re.match(blocks.divides, tag.text)):
            return False
    return depth == 0
