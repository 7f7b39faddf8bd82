"""What differs between two versions of an email: its words, markup, headers and images."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import unescape

from diff_match_patch import diff_match_patch
from markupsafe import Markup, escape

from renderers.markup.attributes import read_attributes
from renderers.markup.tokens import Audience, Kind, replace_spans, tokenise
from studio.display.document import with_head
from studio.review.renders import Version

# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = r"\u3000-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]++")
_CHANGED = "data-changed"
#: Backgrounds for words, and outlines for elements, before and after.
_COLOURS = (("#ffc9cd", "#c42b3b"), ("#b4f0c6", "#177a4b"))

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class _Piece:
    """A word of a document, or a token as the lines that describe it."""

    span: Span
    text: str
    kind: Kind | None = None


def changed_parts(
    before: Version, after: Version
) -> Iterator[tuple[str, list[Markup], list[Markup]]]:
    """Each part that differs, with the lines of both versions that have a change in them."""
    old, new = _parts(before), _parts(after)
    for part in {**old, **new}:
        if old.get(part, "") != new.get(part, ""):
            marked = mark_texts(old.get(part, ""), new.get(part, ""))
            removed, added = (
                [line for line in text.split("\n") if re.search("<(del|ins)>", line)]
                for text in marked
            )
            yield part, removed, added
    if images := before.changed_images(after):
        yield "Images", [], [Markup("<ins>{}</ins>").format(file) for file in images]


def mark_texts(before: str, after: str) -> tuple[Markup, Markup]:
    """Both texts as HTML, with removed words in `<del>` and added ones in `<ins>`."""
    before, after = str(escape(before)), str(escape(after))
    removed, added = _differences(
        [*_words(before, 0, len(before))], [*_words(after, 0, len(after))]
    )
    return (
        Markup(replace_spans(before, _wrapped(before, removed, "<del>", "</del>"))),
        Markup(replace_spans(after, _wrapped(after, added, "<ins>", "</ins>"))),
    )


def mark_documents(before: str, after: str) -> list[str]:
    """Both documents, with the words that differ highlighted and the elements outlined."""
    changes = _differences([*_pieces(before)], [*_pieces(after)])
    marked = []
    for html, pieces, (wash, line) in zip((before, after), changes, _COLOURS, strict=True):
        words = [piece for piece in pieces if piece.kind is None]
        opening = f'<mark style="background:{wash};color:#111;border-radius:2px">'
        edits = _wrapped(html, words, opening, "</mark>")
        for piece in pieces:
            if piece.kind is Kind.START_TAG and (tag := tokenise.at(html, piece.span[0])):
                at = tag.start + len(tag.opening)
                edits.append((at, at, f" {_CHANGED}"))
        outline = f"outline:2px dashed {line}!important;outline-offset:-2px"
        style = f"<style>[{_CHANGED}]{{{outline}}}</style>"
        marked.append(with_head(replace_spans(html, sorted(edits)), style))
    return marked


def _parts(version: Version) -> dict[str, str]:
    email = version.email
    words, markup, html = [], [], email.html or ""
    for piece in _pieces(html):
        if piece.kind is None:
            words.append(f"{unescape(piece.text)} ")
        else:
            words.append("\n")
            markup.append(piece.text)
    return {
        "Subject": email.subject,
        "Preheader": email.preheader or "",
        "From": email.sender or "",
        "Reply to": email.reply_to or "",
        **{f"Header {name}": value for name, value in email.headers.items()},
        "Words": re.sub(r"\n++", "\n", "".join(words)).strip(),
        # An attached image's id changes with its content, which is reported by its file.
        "Markup": re.sub(r"cid:\S++", "cid:…", "\n".join(markup)),
        "Text part": email.text,
    }


def _pieces(html: str) -> Iterator[_Piece]:
    done, is_markable = 0, True
    for token in tokenise(html):
        span = token.start, token.end
        if is_markable:
            yield from _words(html, done, token.start)
        elif hidden := html[done : token.start].strip():
            yield _Piece((done, token.start), hidden, Kind.OTHER)
        if token.kind is Kind.START_TAG:
            lines = [f"<{token.name}>"]
            for name, value in reversed(read_attributes(token.attributes).items()):
                values = value.split(";") if name == "style" else [value]
                lines += (f"<{token.name}> {name}: {each.strip()}" for each in values)
            lines.append(token.content.replace("}", "}\n"))
            yield _Piece(span, "\n".join(lines), token.kind)
        else:
            yield _Piece(span, token.text, token.kind)
        done, is_markable = (
            token.end,
            token.audience is not Audience.OUTLOOK or token.kind is Kind.ENDIF,
        )
    yield from _words(html, done, len(html))


def _words(text: str, start: int, end: int) -> Iterator[_Piece]:
    return (_Piece(word.span(), word[0]) for word in _WORD.finditer(text, start, end))


def _differences(old: Sequence[_Piece], new: Sequence[_Piece]) -> tuple[list[_Piece], list[_Piece]]:
    """The pieces to remove and to add. `difflib` would lose its place among rows that are alike."""
    letters: dict[str, str] = {}
    spelled = (
        "".join(letters.setdefault(piece.text, chr(len(letters))) for piece in pieces)
        for pieces in (old, new)
    )
    differ = diff_match_patch()
    left, right, removed, added = iter(old), iter(new), [], []
    for operation, run in differ.diff_main(*spelled, checklines=False):
        for _ in run:
            if operation == differ.DIFF_DELETE:
                removed.append(next(left))
            elif operation == differ.DIFF_INSERT:
                added.append(next(right))
            else:
                next(left), next(right)
    return removed, added


def _wrapped(
    text: str, words: list[_Piece], opening: str, closing: str
) -> list[tuple[int, int, str]]:
    spans: list[Span] = []
    for start, end in (word.span for word in words):
        if spans and not text[spans[-1][1] : start].strip(" "):  # Neighbours share one mark.
            start = spans.pop()[0]
        spans.append((start, end))
    return [(start, end, opening + text[start:end] + closing) for start, end in spans]
