"""An email's Markdown to HTML, with buttons, panels and tables that mail clients can show.

Those three carry their own styles, so that they look right inside any layout.
"""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

from markdown_it.token import Token

from renderers.errors import TemplateSyntaxError
from renderers.limits import Budget
from renderers.markdown.marks import HOLDS_BLOCKS, NO_LINE, NO_SPACE
from renderers.markdown.parser import FENCED_CODE, parse, to_html
from renderers.markdown.theme import label_color

_BUTTON = re.compile(r"\{:?\s*+\.button\s*+\}")
#: Outlook ignores a link's padding, but draws its borders.
_BUTTON_STYLE = (
    "display:inline-block;margin:4px 0;background-color:{color};border:solid {color};"
    "border-width:12px 24px;border-radius:6px;color:{label};font-weight:600;line-height:20px;"
    "text-decoration:none;box-sizing:border-box;max-width:100%;word-wrap:break-word"
)
_TABLE = {"width": "100%", "cellpadding": "0", "cellspacing": "0", "border": "0"}
_PANEL_START = (
    '<table role="presentation" width="100%" cellpadding="0" cellspacing="0" border="0" '
    'style="margin:0 0 16px;table-layout:fixed;word-wrap:break-word"><tr><td class="panel" '
    'style="padding:16px 20px;background-color:#f3f4f6;border-radius:6px">'
    '<blockquote style="margin:0">'
)
_PANEL_END = "</blockquote></td></tr></table>"
_MIRRORED = {"left": "right", "right": "left"}
_CELL_STYLE = "border-bottom:1px solid #d1d5db;vertical-align:top;padding:8px"

_WHOLE_DOCUMENT = re.compile(r"\s*+(<(?:!doctype|html|mjml)\b[^<>\n]*+>?)", re.I)
_MARKED_SPACE = re.compile(
    rf"^[ \t>{NO_SPACE}]*{NO_LINE}\n|^[ \t{NO_SPACE}]*{NO_SPACE}|{NO_LINE}$|{NO_SPACE}", re.M
)
_HEADER_ROW = r".*+\n[\s>]*+\|[ \t:|]*+-[ \t:|-]*+$"
_ROW_THEN_BLANKS = re.compile(
    rf"{FENCED_CODE}|^(?P<row>[ \t>]*+\|.*+\n)(?:[ \t>]*+\n)++(?=[ \t>]*+\|(?!{_HEADER_ROW}))", re.M
)


def compile_markdown(
    source: str,
    color: str,
    direction: str,
    budget: Budget,
    annotate: Callable[[str, list[Token]], Iterable[Token]] = lambda _, tokens: tokens,
) -> str:
    if document := _WHOLE_DOCUMENT.match(source):
        raise TemplateSyntaxError(
            "a Markdown email cannot extend or be a whole HTML document. Name the layout in the "
            "front matter, as `layout: base`, and print {{ content }} in it",
            snippet=document[1],
        )
    source = _MARKED_SPACE.sub("", source.replace("\r\n", "\n"))
    # A loop's tags leave empty lines between a table's rows, which would end the table.
    source = _ROW_THEN_BLANKS.sub(lambda found: found["row"] or found[0], source)
    tokens = parse(source, budget)
    for index, token in enumerate(budget.timed(tokens)):
        match token.type:
            case "inline":
                _make_buttons(token.children or [], color)
                if HOLDS_BLOCKS in token.content and tokens[index - 1].tag == "p":
                    tokens[index - 1].tag = tokens[index + 1].tag = "div"
            case "list_item_open":
                _tighten(tokens, index)
            case "blockquote_open" | "blockquote_close":
                token.type = "html_block"
                token.content = _PANEL_START if token.nesting > 0 else _PANEL_END
            case "table_open":
                token.attrs |= {"class": "table", **_TABLE, "style": "margin:0 0 16px"}
            case "th_open" | "td_open":
                side = str(token.attrs.get("style", "left")).removeprefix("text-align:")
                side = _MIRRORED.get(side, side) if direction == "rtl" else side
                token.attrs["style"] = f"text-align:{side};{_CELL_STYLE}"
    return to_html(list(annotate(source, tokens))).replace(HOLDS_BLOCKS, "")


def _make_buttons(tokens: list[Token], color: str) -> None:
    """`[Label](url){.button}`"""
    link = None
    for token, following in pairwise(tokens):
        if token.type == "link_open":
            link = token
        elif link and token.type == "link_close" and _is_button_mark(following):
            following.content = _BUTTON.sub("", following.content, 1)
            style = _BUTTON_STYLE.format(color=color, label=label_color(color))
            link.attrs |= {"class": "button", "style": style}


def _is_button_mark(token: Token) -> bool:
    return token.type == "text" and bool(_BUTTON.match(token.content))


def _tighten(tokens: list[Token], item: int) -> None:
    """An item's only paragraph needs no `<p>`, whatever empty lines a loop's tags left."""
    level, paragraphs = tokens[item].level, []
    for index in range(item + 1, len(tokens)):
        if (token := tokens[index]).level == level:
            break
        if token.level == level + 1 and token.type.startswith("paragraph"):
            paragraphs.append(token)
    if len(paragraphs) == 2:
        paragraphs[0].hidden = paragraphs[1].hidden = True
