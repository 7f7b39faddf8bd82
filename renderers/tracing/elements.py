"""Following each start tag that a template wrote through MJML and inlining."""

import re
from collections.abc import Callable, Iterable, Iterator

from markupsafe import Markup
from selectolax.lexbor import LexborNode

from renderers.markup.tokens import RAW_TEXT, VOID, Audience, Kind, Token, replace_spans, tokenise
from renderers.skeleton import Skeleton
from renderers.tracing.output import Output

NUMBER_ATTRIBUTE = "data-mailstudio"

#: Markdown's `<https://…>` and `<ada@example.com>` are no elements.
_NAME = re.compile(r"[a-z][\w:.\0-]*+(?<!:)")
_CSS_CLASS = re.compile(r"""\scss-class\s*+=\s*+(?:(["'])(.*?)\1|([^\s>]*+))""", re.S)
_LABEL_IN_CLASS = re.compile(r"(?<!\S)mailstudio-([0-9]+)(?!\S)")


def numbered_tags(tokens: Iterable[Token]) -> Iterator[Token]:
    """The start tags that get a number, in the order of those numbers."""
    return (tag for tag in tokens if tag.kind is Kind.START_TAG and _is_element(tag))


def number_elements(html: str) -> str:
    """`html` with a number in each start tag, by which `SourceMap.element` knows the element."""
    tags = enumerate(numbered_tags(tokenise(html)))
    return replace_spans(html, ((t.start, t.end, _with_number(t, number)) for number, t in tags))


def _with_number(tag: Token, number: int) -> str:
    return tag.rewritten(f' {NUMBER_ATTRIBUTE}="{number}"{tag.attributes}')


def _is_element(tag: Token) -> bool:
    is_hidden = tag.name in RAW_TEXT or tag.audience is Audience.OUTLOOK
    return not is_hidden and bool(_NAME.fullmatch(tag.name))


def labelled(output: Output) -> Skeleton:
    """The skeleton, with each start tag labelled by its offset in `output.text`."""
    values = [
        type(value)(_with_labels(value, start.__add__)) if isinstance(value, Markup) else value
        for value, start in zip(output.values, output.value_starts, strict=True)
    ]
    return Skeleton((_with_labels(output.skeleton, output.offset_of),), values)


def _with_labels(text: str, offset_of: Callable[[int], int]) -> str:
    def with_label(tag: Token) -> str:
        label = offset_of(tag.start)
        if not tag.name.startswith("mj-"):
            return _with_number(tag, label)
        # MJML passes on no attribute of a component but its class.
        own = _CSS_CLASS.search(tag.attributes)
        classes = f"mailstudio-{label} {own[2] or own[3] or ''}" if own else f"mailstudio-{label}"
        return tag.rewritten(f' css-class="{classes}"{_CSS_CLASS.sub("", tag.attributes)}')

    tags = (tag for tag in numbered_tags(tokenise(text)) if tag.name != "mjml")
    return replace_spans(text, ((tag.start, tag.end, with_label(tag)) for tag in tags))


def label_of(node: LexborNode, inherit: bool) -> int | None:
    """`inherit` gives what an MJML component made the label of that component."""
    attributes = node.attributes
    if own := attributes.get(NUMBER_ATTRIBUTE):
        return int(own)
    if component := _LABEL_IN_CLASS.search(attributes.get("class") or ""):
        return int(component[1])
    return label_of(node.parent, inherit) if inherit and node.parent else None


def own_stretches(text: str) -> dict[int, list[range]]:
    """By the offset of a start tag: that tag, and its element's text outside any child.

    Text that is in no element is under -1.
    """
    stretches: dict[int, list[range]] = {-1: [range(0)]}
    nest = [("", -1)]
    done = 0
    in_comment = False
    for tag in tokenise(text):
        if not in_comment:
            stretches[nest[-1][1]].append(range(done, tag.start + 1))
        done, in_comment = tag.end, tag.audience is Audience.OUTLOOK
        stretches[tag.start] = [range(tag.start + 1, tag.end)]
        if not _is_element(tag):
            # A Markdown link's values are its paragraph's.
            done = tag.start + 1 if tag.name and tag.name not in RAW_TEXT else done
        elif tag.kind is Kind.END_TAG:
            opened = (depth for depth in reversed(range(len(nest))) if nest[depth][0] == tag.name)
            del nest[next(opened, len(nest)) :]
        elif tag.name not in VOID and not tag.text.endswith("/>"):
            nest.append((tag.name, tag.start))
    stretches[nest[-1][1]].append(range(done, len(text)))
    return stretches
