"""Files whose names make them parts of one email, such as `x_subject.txt` and `x_message.html`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from renderers.files.names import FileName, Part

#: Words that say which part a file is.
PART_WORDS: Mapping[str, Part] = {
    "subject": "subject", "html": "html", "text": "text", "txt": "text", "plain": "text",
    "plaintext": "text",
}  # fmt: skip
#: Words that leave that to the suffix. A file with no such word may be a page, beside the last two.
_BODY_WORDS = ("body", "message", "content", "email", "mail")
_BESIDE_PAGES = ("email", "mail")

_WORDS = (*PART_WORDS, *_BODY_WORDS)
_CAPITALISED = (*map(str.title, _WORDS), "HTML")
_MARKED = re.compile(
    rf"(.+?)(?:[-_]((?i:{'|'.join(_WORDS)}))|(?<=[a-z0-9])({'|'.join(_CAPITALISED)}))"
)

Stems = Mapping[str, Sequence[FileName]]


def pair_up(by_stem: Stems) -> dict[str, FileName]:
    """By file, each marked part of an email, with the email's stem and the part's suffix."""
    groups: dict[str, list[tuple[str, FileName]]] = {}
    for stem, names in by_stem.items():
        if marked := _MARKED.fullmatch(stem):
            word = (marked[2] or marked[3]).lower()
            groups.setdefault(marked[1], []).extend((word, n) for n in names if n.is_template)
    _join_bodies_to_subjects(groups)

    paired: dict[str, FileName] = {}
    taken: set[str] = set()
    # The longest first, since `x_email.txt` goes with `x_email_subject.txt` before any other.
    for stem in sorted(groups, key=len, reverse=True):
        members = [(word, name) for word, name in groups[stem] if name.stem not in taken]
        unmarked = [name for name in by_stem.get(stem, ()) if name.is_template]
        if parts := _parts(stem, members, unmarked):
            paired |= {part.file: part for part in parts}
            taken.add(stem)
    return paired


def without_last_word(stem: str) -> str:
    """Where that word marks a part."""
    marked = _MARKED.fullmatch(stem)
    return marked[1] if marked else ""


def _join_bodies_to_subjects(groups: dict[str, list[tuple[str, FileName]]]) -> None:
    """`login-body-html` and `login-text-body` have two words, where `login-subject` has one."""

    def has_subject(stem: str) -> bool:
        return any(word == "subject" for word, _ in groups.get(stem, ()))

    for stem in list(groups):
        marked = _MARKED.fullmatch(stem)
        if marked and has_subject(marked[1]) and not has_subject(stem):
            first = (marked[2] or marked[3]).lower()
            members = [
                (first if first in PART_WORDS else last, name) for last, name in groups[stem]
            ]
            if all(word in PART_WORDS for word, _ in members):
                groups[marked[1]] += members
                del groups[stem]


def _parts(
    stem: str, members: list[tuple[str, FileName]], unmarked: list[FileName]
) -> list[FileName]:
    words = {word for word, _ in members}
    if words.isdisjoint(PART_WORDS):
        return []
    parts = [as_part(replace(name, stem=stem), PART_WORDS.get(word)) for word, name in members]
    bodies = {name.stem for word, name in members if word != "subject"}
    if _fit([*parts, *unmarked]) and not (unmarked and words.intersection(_BESIDE_PAGES)):
        return parts if unmarked or (bodies and len(words) > 1) else []
    # The short name is another file's, so the email goes by its body's.
    if len(bodies) == 1 and _fit(parts) and "subject" in words:
        return [replace(part, stem=min(bodies)) for part in parts if part.part == "subject"]
    return []


def as_part(name: FileName, part: Part | None) -> FileName:
    """`name` as if its suffixes said that it is `part`."""
    if part is None:
        return name
    return replace(name, suffixes=name.suffixes.difference(PART_WORDS) | {part})


def _fit(parts: list[FileName]) -> bool:
    return len({(name.locale, name.part) for name in parts}) == len(parts)
