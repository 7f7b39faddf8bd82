"""Lines of text, and the gaps between them."""

from dataclasses import dataclass

from renderers.text.joints import SHIFT, WRAP

#: What must come before the next text. Where several are asked for, the widest wins.
JOINED, SHIFTED, WRAPPED, SPACE, LINE, PARAGRAPH = range(6)
_WITHIN_A_LINE = ("", SHIFT, WRAP, " ")


@dataclass(slots=True)
class Line:
    """One line of the text, in the pieces that it was written in."""

    #: An empty line comes before it.
    apart: bool
    #: Quote marks, indentation and bullet.
    margin: str
    pieces: list[str]


class Page:
    """Gaps are only written once text follows them, so empty markup leaves no trace."""

    __slots__ = ("bullet", "gap", "lines", "margin")

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.gap = PARAGRAPH
        self.margin = ""
        #: The margin of the next line alone.
        self.bullet = ""

    def write(self, text: str) -> None:
        gap = self.gap
        if gap >= LINE:
            self.lines.append(Line(gap == PARAGRAPH, self.bullet or self.margin, [text]))
            self.bullet = ""
        else:
            self.lines[-1].pieces.append(_WITHIN_A_LINE[gap] + text)
        self.gap = JOINED

    def write_apart(self, text: str) -> None:
        self.separate(SPACE)
        self.write(text)
        self.gap = SPACE

    def break_lines(self, count: int) -> None:
        """Two breaks in a row make an empty line, and more add nothing."""
        if count:
            self.gap = PARAGRAPH if count > 1 or self.gap >= LINE else LINE

    def separate(self, gap: int) -> None:
        if gap > self.gap:
            self.gap = gap

    def mark(self) -> tuple[int, int]:
        """The present end of the page, for `since`."""
        return (len(self.lines) - 1, len(self.lines[-1].pieces)) if self.lines else (0, 0)

    def since(self, mark: tuple[int, int]) -> str:
        """What was written after `mark`, on one line."""
        line, piece = mark
        texts = []
        for each in self.lines[line:]:
            texts.append("".join(each.pieces[piece:]))
            piece = 0
        return " ".join(texts).strip(" " + SHIFT + WRAP)

    def __str__(self) -> str:
        parts = []
        for line in self.lines:
            parts.append(("\n\n" if line.apart else "\n") + line.margin)
            parts += line.pieces
        if parts:
            parts[0] = self.lines[0].margin
        return "".join(parts)
