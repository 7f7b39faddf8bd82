"""Telling the white space that lays out a template's tags from the white space of its Markdown.

Only the source shows which is which. What Markdown must not see is marked there, so that every
character keeps its line and column, and the compiler takes it out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from renderers.engines import Syntax
from renderers.engines.blocks import Blocks
from renderers.engines.tags import paired_tags
from renderers.markdown.marks import NO_LINE, NO_SPACE
from renderers.markup.tokens import replace_spans

#: What stands for each character of a tag while the lines are read.
_PRINTS, _SILENT, _OPENS, _CLOSES, _DIVIDES = "\1", "\2", "\3", "\4", "\5"
#: The second character of a tag that ends a paragraph, as a loop's or an include's does.
_APART = "\6"
_UNSEEN = f"{_SILENT}{_OPENS}{_CLOSES}{_DIVIDES}{_APART}"
#: Or any section of Mustache's and Handlebars', whose own rule is that its tags leave no line.
_CONDITION = re.compile(r"\W++(?:if|unless|case|with)\b|\{\{~?[#^]\s*+\w")
_PRINTS_BLOCKS = re.compile(
    r"[{<][{%]\W*+(?:content\b|(?!_|\w*gettext|t\()[\w.]++\()"
    r"|.*\|\s*+(?:markdown|clean_html|safe|raw)\b"
)
_LINE = re.compile(r"^[^\r\n]*+", re.M)
_INDENT = re.compile(r"[ \t]*+")
_ONLY_TAGS = re.compile(rf"[{_UNSEEN}][{_UNSEEN} \t]*+")
_IN_A_BLOCK = re.compile(rf"[\s>]*+{_OPENS}.*{_CLOSES}[{_UNSEEN}]*+\s*+")
_ITEM = re.compile(rf"[{_UNSEEN}]*+((?:[-+*]|[0-9]{{1,9}}[.)])[^\S\f]{{1,4}})")
_VERBATIM = re.compile(r"(`{3,}+(?!.*`)|~{3,}+)|<pre\b(?!.*</pre)")
#: Of the kinds of lines: those of one panel, and those that hard breaks hold together.
_HELD_TOGETHER = re.compile(r"(?<![ot>])[ot]*+>++(?:[ot]++>++)++[ot]*+|(?<!o)o*+b[bot]*+\.?")
#: The same for a paragraph.
_ONE_PARAGRAPH = re.compile(r"p[tp]++|q[tq]++|[ic][tc]++")
#: Lines that look like prose, but go on with a block of HTML or are an underlined heading.
_ONLY_LIKE_PROSE = re.compile(r"<[^ t]*+|[pqc]=")
_ENDS_A_BLOCK = re.compile(r"#{1,6}+\s|\Z")
_STARTS_HTML = re.compile(r"<(?!(?:[abiu]|em|strong|span)\b)")
_UNDERLINE = re.compile(r"-++|=++")
_NO_PROSE = re.compile(
    rf"""#+\s|.*\||[-=*_\s]++\Z|\[[^]]*+]:|.*(?:\.|class=["'])button\b|{_PRINTS}{_APART}"""
)
#: CommonMark reads a line that is indented by this much as code, or as more of the line above.
_TOO_DEEP = 4
_DEEPEST_PANEL = 8

Edit = tuple[int, int, str]


def mark_margins(text: str, syntax: Syntax) -> str:
    margins, edits, kinds, roles = [_Margin()], list[Edit](), "", ""
    lines = list(_LINE.finditer(_masked(text, syntax)))
    open_blocks = 0
    for line in lines:
        edits += _edits_of(line, margins, open_blocks)
        open_blocks += line[0].count(_OPENS) - line[0].count(_CLOSES)
        words = "" if margins[0].verbatim_until else line[0].rstrip()
        kinds += _kind_of(words.lstrip())
        roles += "." if margins[-1].verbatim_until else _role_of(words, margins[0])
    traceless = _traceless([line[0] for line in lines], kinds, roles)
    edits += ((lines[i].end(), lines[i].end(), NO_LINE) for i in traceless)
    return replace_spans(text, sorted(edits, key=lambda edit: edit[:2]))


def _traceless(lines: list[str], kinds: str, roles: str) -> set[int]:
    """The lines that must not part their neighbours when they print nothing."""
    found = {i for i, line in enumerate(lines) if kinds[i] in ">b" and _IN_A_BLOCK.fullmatch(line)}
    for held in _HELD_TOGETHER.finditer(kinds):
        # The last line's end stays, to part these lines from what follows them.
        found.update(i for i in range(held.start(), held.end() - 1) if kinds[i] in "ot")
    return found | set(_inside_paragraphs(lines, roles))


def _inside_paragraphs(lines: list[str], roles: str) -> Iterator[int]:
    roles = _ONLY_LIKE_PROSE.sub(lambda found: "." * len(found[0]), roles)
    for held in _ONE_PARAGRAPH.finditer(roles):
        # A block that began before the paragraph may print a list, say, in place of its text.
        first, depth = held.start(), 0
        if leading := re.search(r"(?:\A| )(t*+)\Z", roles[max(first - 20, 0) : first]):
            tags = "".join(lines[first - len(leading[1]) : first])
            depth = 0 if _CLOSES in tags or _DIVIDES in tags else tags.count(_OPENS)
        for index in range(first + 1, first + len(held[0].rstrip("t"))):
            line = lines[index]
            is_inside = line.count(_CLOSES) + (_DIVIDES in line) <= depth
            if is_inside if roles[index] == "t" else _IN_A_BLOCK.fullmatch(line):
                yield index
            depth = max(depth + line.count(_OPENS) - line.count(_CLOSES), 0)


def _role_of(line: str, margin: "_Margin") -> str:
    """In a paragraph: `p` is prose, `q` a panel's, `i` starts an item and `c` goes on with one.

    `t` is tags alone, `<` starts HTML and `=` underlines. A space ends any block.
    """
    words = line.lstrip(" \t>")
    if _ENDS_A_BLOCK.match(words):
        return " "
    if _ONLY_TAGS.fullmatch(words):
        return " " if _APART in words else "t"
    text = words.lstrip(f" {_UNSEEN}")
    if _STARTS_HTML.match(text):
        return "<"
    if not text or _NO_PROSE.match(text):
        return "=" if _UNDERLINE.fullmatch(text) else "."
    if line.lstrip(f" \t{_UNSEEN}").startswith(">"):
        return "." if _ITEM.match(words) else "q"
    if _ITEM.match(words):
        return "i"
    width = len(line.removesuffix(words).expandtabs(4))
    return "c" if margin.items and width >= margin.items[-1].written else "p"


def _kind_of(line: str) -> str:
    """`t` is tags alone, or `o` if they open a block. `>` is a panel's, `b` has a hard break."""
    if _ONLY_TAGS.fullmatch(line):
        return "o" if _OPENS in line else "t"
    words = line.strip(_UNSEEN)
    return ">" if words.startswith(">") else "b" if words.endswith("\\") else "."


def _masked(text: str, syntax: Syntax) -> str:
    blocks = syntax.blocks or Blocks()
    tags = paired_tags(text, syntax)
    openers = {tag.closer: tag for tag in tags}
    masks = []
    for tag in tags:
        if tag.closer or tag in openers:
            kind = "" if _CONDITION.match(openers.get(tag, tag).text) else _APART
            mask = (_OPENS if tag.closer else _CLOSES) + kind
        elif tag.is_comment or re.match(f"{blocks.quiet}|{blocks.divides}", tag.text):
            mask = _DIVIDES if re.match(blocks.divides, tag.text) else _SILENT
        else:
            is_apart = _PRINTS_BLOCKS.match(tag.text) or re.search(syntax.include, tag.text)
            mask = _PRINTS + _APART * bool(is_apart)
        mask = mask.ljust(len(tag.text), _PRINTS if mask[0] == _PRINTS else _SILENT)
        masks.append((tag.start, tag.end, mask))
    return replace_spans(text, masks)


def _edits_of(line: re.Match[str], margins: list["_Margin"], open_blocks: int) -> Iterator[Edit]:
    """A line has one margin, and one more after each `>`."""
    position, depth = line.start(), 0
    while indent := _INDENT.match(line.string, position):
        margin, words = margins[depth], line.string[indent.end() : line.end()]
        width = len(indent[0].expandtabs(4))
        if _ONLY_TAGS.fullmatch(words):
            if margin.verbatim_until:
                yield line.end(), line.end(), NO_LINE
                return
            if _OPENS in words:
                margin.open_block(width, open_blocks)
            elif _CLOSES in words and margin.shift and not depth:
                # This indentation is printed, and the loop's next item goes on after it.
                yield _indented(indent, max(width - margin.shift, 0))
            if depth:
                # Without a mark, `trim_blocks` would join this line's `>` to the next line's.
                yield line.end(), line.end(), NO_SPACE
            return
        if (kept := margin.place(width, words, open_blocks)) < width:
            yield _indented(indent, kept)
        if margin.verbatim_until or not words.startswith(">") or depth == _DEEPEST_PANEL:
            del margins[depth + 1 :]
            return
        position, depth = indent.end() + 1 + words.startswith("> "), depth + 1
        if depth == len(margins):
            margins.append(_Margin())


def _indented(indent: re.Match[str], width: int) -> Edit:
    return *indent.span(), (" " * width).rjust(max(len(indent[0]), width + 1), NO_SPACE)


@dataclass(frozen=True, slots=True)
class _Item:
    """A list item: the column of its text as written and as meant, and the blocks it is in."""

    written: int
    meant: int
    open_blocks: int


@dataclass(slots=True)
class _Margin:
    """Follows the lines of the document, or of one panel, to tell how far in each is meant."""

    items: list[_Item] = field(default_factory=list)
    #: A partial may be indented as a whole, to go inside a list of the file that includes it.
    least: int | None = None
    after_blank: bool = True
    #: In fenced code or `<pre>`: what ends it.
    verbatim_until: str = ""
    #: How far the latest line was moved, or else the first line of that code.
    shift: int = 0

    def place(self, width: int, words: str, open_blocks: int) -> int:
        """The indentation that a line is meant to have."""
        if self.verbatim_until:
            if words.startswith(self.verbatim_until) or self.verbatim_until == "</pre" in words:
                self.verbatim_until = ""
            return max(width - self.shift, 0) if words else width
        if not words:
            self.after_blank = True
            return width
        item = _ITEM.match(words)
        while self.items and self.items[-1].written > width and (item or self.after_blank):
            self.items.pop()
        if self.least is None:
            self.least = width if width < _TOO_DEEP else 0
        self.least = min(self.least, width)
        meant = min(width, self.items[-1].meant if self.items else self.least)
        if item:
            self.items.append(_Item(width + len(item[1]), meant + len(item[1]), open_blocks))
        if verbatim := _VERBATIM.match(words, item.end() if item else 0):
            self.verbatim_until = verbatim[1] or "</pre"
        self.after_blank, self.shift = False, width - meant
        return meant

    def open_block(self, width: int, open_blocks: int) -> None:
        """What a block holds belongs to a list item only if the block starts straight under it."""
        while self.items:
            last = self.items[-1]
            if last.open_blocks <= open_blocks and not (self.after_blank and last.written > width):
                break
            self.items.pop()
