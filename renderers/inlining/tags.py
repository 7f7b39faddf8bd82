"""A document cut at its start tags, so that they can be changed and all else stays as written."""

from collections.abc import Mapping

from renderers.markup.attributes import read_attributes
from renderers.markup.tokens import Audience, Kind, Tokeniser, replace_spans, tokenise

_without_end_tags = Tokeniser(provider_code=True, skips_end_tags=True)
_IN_HEAD = frozenset({"html", "head", "meta", "link", "base", "style", "script", "title"})


class Tags:
    """A document's start tags and comments, which are known by their indexes in `tokens`."""

    def __init__(self, html: str) -> None:
        self.html = html
        end_tag = Kind.END_TAG
        self.tokens = [each for each in _without_end_tags(html) if each.kind is not end_tag]

    def joined(self, changed: Mapping[int, str]) -> str:
        """The document, with the `changed` tokens replaced."""
        tokens = self.tokens
        edits = [(tokens[at].start, tokens[at].end, changed[at]) for at in sorted(changed)]
        return replace_spans(self.html, edits)

    def classes(self) -> frozenset[str]:
        texts = {each.attributes for each in self.tokens}
        names = (
            read_attributes(text).get("class", "") for text in texts if "class" in text.lower()
        )
        return frozenset(" ".join(names).split())


def with_body(html: str) -> str:
    """A fragment with the tags that a parser would imply, so that they can be styled."""
    head_start = head_end = position = 0
    has_root = in_comment = False
    for token in tokenise(html):
        if not in_comment and html[position : token.start].strip():
            break
        position, in_comment = token.end, token.audience is Audience.OUTLOOK
        if not head_end and token.text.lower().startswith("<!doctype"):
            head_start = head_end = position
        elif token.name in _IN_HEAD and not in_comment:
            head_end = position
            has_root = has_root or token.name in ("html", "head")
        elif not in_comment and not token.text.startswith("<!"):
            break
    doctype, head, body = html[:head_start], html[head_start:head_end], html[head_end:]
    if has_root:
        return f"{doctype}{head}<body>{body}"
    return f"{doctype}<html><head>{head}</head><body>{body}</body></html>"
