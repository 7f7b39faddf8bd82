"""What the inliner needs to know about a selector, and the ways in which it rewrites one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from sys import maxunicode
from typing import NamedTuple
from zlib import crc32

from renderers.markup.css import ESCAPE, MARK, OPAQUE, is_closed, mask, split_list

#: Pseudo-classes that only a client can decide.
_STATE = re.compile(
    rf"{OPAQUE}|(?<!:)(:(?:hover|active|focus(?:-within|-visible)?|visited|checked|target"
    r"|(?:en|dis)abled)(?![\w-])|:(?:lang|dir)\([^()]*+\))",
    re.I | re.S,
)
_PSEUDO_ELEMENT = re.compile(
    r"(?:::?(?:before|after|first-line|first-letter)|::(?:marker|selection))\Z", re.I
)
_CLASS = re.compile(rf"{OPAQUE}|\.((?:[\w-]++|[^\0-\x7f]|{ESCAPE})++)", re.S)
_ATTRIBUTE_TEST = re.compile(r"""\[\s*+([\w-]++)\s*+(?:[~|^$*]?=\s*+["']?([^\]"']*+))?""")
_NESTING = re.compile(rf"{OPAQUE}|(&)", re.S)
#: Classes that mail clients add to a message, or that are theirs to wrap it in.
_OF_A_CLIENT = re.compile(
    r"ExternalClass|ReadMsgBody|ecx.*|x_.*|Mso.*|WordSection\d*|owa.*|outlook.*"  # Microsoft
    r"|im|ii|gt|gs|adM|aBn|a6S|g-img|gmail.*|x-gmail.*"  # Google
    r"|(?:x-)?apple.*|Singleton|unstyle-auto-detected-links"  # Apple
    r"|yahoo.*|yshortcuts|ymail.*|aol.*|moz-.*|ox-.*|bloop_container|mail-message.*",
    re.I,
)
#: The other marks of a rule that is meant for what a client adds.
_FOR_A_CLIENT = re.compile(
    r"#(?:outlook|Message\w+|converted-body)|\[(?:x-apple|data-ogs|data-outlook|owa|style|class)"
    r"|(?<![\w.#-])u\s*+[+~]",
    re.I,
)


class Selector(NamedTuple):
    """One selector of a list, with no nesting left."""

    text: str
    #: The same with `:is()` for a parent's list, which gives it the specificity that nesting does.
    exact: str

    @property
    def pseudo_element(self) -> str:
        found = _PSEUDO_ELEMENT.search(mask(self.text)) if ":" in self.text else None
        return found[0] if found else ""

    @property
    def has_state(self) -> bool:
        return ":" in self.text and any(_STATE.findall(self.text))

    @property
    def probe(self) -> str | None:
        """Matches the elements that this can ever style, with the same specificity."""
        masked = mask(self.exact)
        if not masked or not is_closed(masked) or re.search("[;{}@]", masked):
            return None
        probe = self.exact.removesuffix(self.pseudo_element)
        if mask(probe)[-1:] in " >+~":  # Its last compound selector is an unwritten `*`.
            probe += "*"
        return _STATE.sub(lambda found: f":not([{MARK}])" if found[1] else found[0], probe)


def read_selectors(text: str, parents: Sequence[Selector]) -> Iterable[Selector]:
    """A rule's selectors. A nested rule has one for each of its own and each of its parent's."""
    exact = [parent.exact for parent in parents]
    family = exact[0] if len(set(exact)) == 1 else f":is({', '.join(dict.fromkeys(exact))})"
    for own in split_list(text):
        if not parents:
            yield Selector(own, own)
            continue
        uses = mask(own).count("&")
        own = own if uses and own[0] not in ">+~" else f"& {own}"
        whole = _nested(own, family)
        for parent in [family] if uses > 1 or ":not(" in own else (each.text for each in parents):
            yield Selector(_nested(own, parent), whole)


def _nested(selector: str, parent: str) -> str:
    outside_brackets = re.sub(r"\(.*\)", "", mask(parent))
    is_compound = not re.search(r"[\s>+~]", outside_brackets)

    def fill(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        before = selector[: found.start()][-1:]
        fits = not before or (is_compound and (before in " >+~(," or parent[:1] in ".#[:"))
        return parent if fits else f":is({parent})"

    return _NESTING.sub(fill, selector)


def attribute_tests(css: str) -> list[tuple[str, str]]:
    """The name and value, in lower case, of each attribute selector such as `[width="600"]`."""
    return _ATTRIBUTE_TEST.findall(css.lower()) if "[" in css else []


def classes_in(selector: str) -> list[str]:
    return [_unescaped(name) for name in _CLASS.findall(selector) if name]


def is_unused(selector: str, used: Collection[str]) -> bool:
    """Whether it needs a class that neither the email nor a mail client has."""
    masked = mask(selector)
    # What is in brackets may be one choice of several, or negated.
    start, end = masked.find("("), masked.rfind(")")
    needed = classes_in(selector[:start] + selector[end:] if 0 <= start < end else selector)
    return any(name not in used and not _OF_A_CLIENT.fullmatch(name) for name in needed)


def is_for_a_client(selector: str) -> bool:
    """Whether it looks for markup that a mail client adds to a message."""
    has_class = any(map(_OF_A_CLIENT.fullmatch, classes_in(selector)))
    return has_class or bool(_FOR_A_CLIENT.search(selector))


def safe_names(names: Iterable[str], taken: Collection[str]) -> dict[str, str]:
    """A plain name for each class that CSS must spell with escapes, which Gmail cannot read."""
    safe: dict[str, str] = {}
    given = set(taken)
    for name in names:
        plain = re.sub(r"[^\w]+", "-", name).strip("-")
        plain = plain if plain[:1].isalpha() else f"c-{plain}"
        safe[name] = f"{plain}-{digest(name)}" if plain in given and plain != name else plain
        given.add(safe[name])
    return safe


def escaped_classes(selector: str) -> list[str]:
    return [_unescaped(name) for name in _CLASS.findall(selector) if "\\" in name]


def renamed(selector: str, names: Mapping[str, str]) -> str:
    def rename(found: re.Match[str]) -> str:
        name = found[1] and names.get(_unescaped(found[1]))
        return f".{name}" if name else found[0]

    return _CLASS.sub(rename, selector) if names else selector


def digest(text: str) -> str:
    return f"{crc32(text.encode()):08x}"


def _unescaped(name: str) -> str:
    def character(escape: re.Match[str]) -> str:
        digits = re.match("[0-9a-fA-F]+", escape[0][1:])
        code = int(digits[0], 16) if digits else ord(escape[0][1])
        return chr(code) if 0 < code <= maxunicode and code >> 11 != 0x1B else "\ufffd"

    return re.sub(ESCAPE, character, name, flags=re.S) if "\\" in name else name
