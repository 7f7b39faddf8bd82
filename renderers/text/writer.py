"""Walks an HTML document and writes what a reader would see.

Nothing here depends on a text's length or letters (no wrapping, alignment or underlining), so a
text derived from a skeleton is right for any values that fill its holes. What does depend on them
is left to `joints`.
"""

import re
from collections.abc import Callable, Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from renderers.text.characters import BLANKS, tidy, visible, words_of
from renderers.text.joints import BARE, settle, without_joints
from renderers.text.links import link_note
from renderers.text.page import LINE, PARAGRAPH, SHIFTED, SPACE, WRAPPED, Page
from renderers.text.rows import Cell, Row, arrange
from renderers.text.styles import PLAIN, ComputedStyle, computed_style, hiding_classes, is_hidden

#: Attributes whose values change the text, other than by being copied into it.
ATTRIBUTES_READ = frozenset({"style", "class", "media", "hidden", "aria-hidden", "start"})

#: An element's children. A generator can act before, between and after the writing of each.
Children = Iterator[LexborNode]

_UNSEEN = "-comment style script title template svg xml iframe noembed noframes select datalist"
_LINES = "div dt dd caption figcaption center summary legend"
_PARAGRAPHS = (
    "p h1 h2 h3 h4 h5 h6 hr pre blockquote table td th dl address figure details fieldset form "
    "article aside footer header main nav section"
)
_SKIPPED = frozenset(_UNSEEN.split())
_GAPS = {
    tag: gap
    for tags, gap in (
        ("sup sub small s del strike", SHIFTED),
        (_LINES, LINE),
        (_PARAGRAPHS, PARAGRAPH),
    )
    for tag in tags.split()
}
_SECTION_ORDER: dict[str | None, int] = {"caption": -2, "thead": -1, "tfoot": 1}
#: Indenting further helps nobody, and would let deep nesting multiply the size of the text.
_WIDEST_MARGIN = 24


def derive_text(
    html: str,
    link: Callable[[str, str], str] = link_note,
    preformatted: Callable[[str], str] = str,
    token: str = "",
) -> str:
    """The text part for `html`, whose CSS is already inlined.

    What `link(label, url)` returns is written after each link's label; a link with no label is
    written as its URL, unless `link` returns nothing. Text whose white space is kept
    goes through `preformatted`. If values stand between pairs of `token`, the text needs `settle`
    once they are filled in.
    """
    document = LexborHTMLParser(html)
    styles = [each.text() for each in document.tags("style") if "media" not in each.attributes]
    writer = _Writer(link, preformatted)
    if document.body is not None:
        writer.walk(document.body, hiding_classes(styles))
    return settle(str(writer.page), token)


class _Writer:
    """Writes one document to a `Page`."""

    def __init__(self, link: Callable[[str, str], str], preformatted: Callable[[str], str]) -> None:
        self.page = Page()
        self.note = link
        self.preformatted = preformatted
        #: In the innermost list: the next item's number, or a bullet. None outside lists.
        self.marker: int | str | None = None
        #: The last table row that was put on one line.
        self.last_row: Row | None = None
        #: How many of each were written so far, by which a cell knows what it holds.
        self.words = self.labelled_links = self.bare_links = 0

    def walk(self, body: LexborNode, hiding: Mapping[str, str]) -> None:
        """One flat loop, since this is the hot path and documents can be deep."""
        page = self.page
        known: dict[str | None, ComputedStyle] = {}
        # For each open element: the siblings after it, and what to restore on leaving it.
        stack: list[tuple[Children, int, bool]] = []
        nodes: Children = iter([body])
        preserving = False
        while True:
            for node in nodes:
                tag = node.tag
                if tag == "-text":
                    text = node.text_content or ""
                    if preserving:
                        self.write_preserved(text)
                    elif not text.isspace():
                        self.write(text)
                    elif page.gap < SPACE:
                        page.gap = WRAPPED if "\n" in text else SPACE
                    continue
                if tag is None or tag in _SKIPPED:
                    continue
                gap = _GAPS.get(tag, 0)
                attributes = node.attributes
                style = attributes.get("style")
                if hiding and (names := attributes.get("class")):
                    style = ";".join([*(hiding.get(n, "") for n in names.split()), style or ""])
                computed = known.get(style) or known.setdefault(style, computed_style(style or ""))
                if attributes and is_hidden(attributes, computed):
                    continue
                if computed is not PLAIN and gap < LINE:
                    within_a_line = SPACE if computed.box else gap or SHIFTED * computed.shifted
                    gap = LINE if computed.block else within_a_line
                if gap > page.gap:
                    page.gap = gap
                stack.append((nodes, gap, preserving))
                if computed.preserves is not None:
                    preserving = computed.preserves
                elif tag == "pre":
                    preserving = True
                special = _SPECIAL.get(tag)
                nodes = special(self, node, computed) if special else node.iter(True)
                break
            else:
                if not stack:
                    return
                nodes, gap, preserving = stack.pop()
                if gap > page.gap:
                    page.gap = gap

    def write(self, text: str) -> None:
        page = self.page
        if not text.isascii():
            text = visible(text)
        core = text.strip()
        before, _, after = text.partition(core) if core else (text, "", "")
        if before and page.gap < SPACE:
            page.gap = WRAPPED if "\n" in before else SPACE
        if words := words_of(core):
            page.write(words)
            self.words += 1
        if after and page.gap < SPACE:
            page.gap = WRAPPED if "\n" in after else SPACE

    def write_preserved(self, text: str) -> None:
        """Line breaks at the edges become gaps, so that they do not add to those of blocks."""
        start = len(text) - len(text.lstrip(BLANKS))
        start = text.rfind("\n", 0, start) + 1
        end = text.find("\n", max(start, len(text.rstrip(BLANKS))))
        end = len(text) if end < 0 else end
        self.page.break_lines(text.count("\n", 0, start))
        if start < end:
            self.page.write(self.preformatted(without_joints(text[start:end])))
            self.words += 1
        self.page.break_lines(text.count("\n", end))

    def line_break(self, node: LexborNode, computed: ComputedStyle) -> Children:
        self.page.break_lines(1)
        return iter(())

    def image(self, node: LexborNode, computed: ComputedStyle) -> Children:
        if description := tidy(node.attrs.get("alt") or ""):
            self.page.write_apart(description)
        return iter(())

    def link(self, node: LexborNode, computed: ComputedStyle) -> Children:
        page = self.page
        mark = page.mark()
        yield from node.iter(True)
        if url := tidy(node.attrs.get("href") or ""):
            if label := page.since(mark):
                page.lines[-1].pieces.append(self.note(label, url))
                self.labelled_links += 1
            elif self.note("", url):
                page.write_apart(BARE + url + BARE)
                self.bare_links += 1

    def items(self, node: LexborNode, computed: ComputedStyle) -> Children:
        outer = self.marker
        gap = PARAGRAPH if outer is None else LINE
        if computed.unmarked:
            self.marker = ""
        elif node.tag == "ol":
            start = node.attrs.get("start") or ""
            self.marker = int(start) if re.fullmatch(r"-?[0-9]{1,9}", start) else 1
        else:
            self.marker = "- "
        self.page.separate(gap)
        yield from node.iter(True)
        self.page.separate(gap)
        self.marker = outer

    def item(self, node: LexborNode, computed: ComputedStyle) -> Children:
        page, marker = self.page, self.marker
        if isinstance(marker, int):
            self.marker = marker + 1
            marker = f"{marker}. "
        bullet = "" if computed.unmarked else "- " if marker is None else marker
        page.separate(LINE)
        yield from self.indented(node, bullet, " " * len(bullet))
        page.separate(LINE)

    def quote(self, node: LexborNode, computed: ComputedStyle) -> Children:
        return self.indented(node, "> ", "> ")

    def indented(self, node: LexborNode, first: str, others: str) -> Children:
        page = self.page
        margin, waiting, count = page.margin, page.bullet, len(page.lines)
        page.bullet = ((waiting or margin) + first)[-_WIDEST_MARGIN:]
        page.margin = (margin + others)[:_WIDEST_MARGIN]
        yield from node.iter(True)
        page.margin, page.bullet = margin, waiting if len(page.lines) == count else ""

    def table(self, node: LexborNode, computed: ComputedStyle) -> Children:
        """In the order in which they show: a `tfoot` is often written before the body."""
        sections = list(node.iter())
        if len(sections) > 1:
            sections.sort(key=lambda section: _SECTION_ORDER.get(section.tag, 0))
        return iter(sections)

    def section(self, node: LexborNode, computed: ComputedStyle) -> Children:
        return node.iter()

    def row(self, node: LexborNode, computed: ComputedStyle) -> Children:
        cells = list(node.iter())
        return self.cells(node, cells) if len(cells) > 1 else iter(cells)

    def cells(self, row: LexborNode, nodes: list[LexborNode]) -> Children:
        lines, above = self.page.lines, self.last_row
        cells = []
        for node in nodes:
            start, words = len(lines), self.words
            labelled, bare = self.labelled_links, self.bare_links
            yield node
            if len(lines) > start:
                holds = (self.words > words, self.labelled_links > labelled, self.bare_links > bare)
                cells.append(Cell(start, node.tag == "th", *holds))
        if len(cells) > 1 and row.parent and (table := row.parent.parent):
            self.last_row = arrange(self.page, cells, table.mem_id, above)


_SPECIAL: dict[str, Callable[[_Writer, LexborNode, ComputedStyle], Children]] = {
    "a": _Writer.link,
    "blockquote": _Writer.quote,
    "br": _Writer.line_break,
    "img": _Writer.image,
    "li": _Writer.item,
    "ol": _Writer.items,
    "table": _Writer.table,
    "tbody": _Writer.section,
    "tfoot": _Writer.section,
    "thead": _Writer.section,
    "tr": _Writer.row,
    "ul": _Writer.items,
}
