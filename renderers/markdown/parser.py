"""markdown-it-py, held to a render's limits."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from renderers.errors import TemplateLimitError
from renderers.limits import Budget, Limits

#: A panel is this many HTML elements deep.
_ELEMENTS_PER_LEVEL = 6
#: Whatever the limits say, more could pass Python's recursion limit.
_DEEPEST = 64

FENCED_CODE = r"^[ \t>]*+(`{3,}+|~{3,}+)(?s:.*?)(?:^[ \t>]*+\1|\Z)"
#: Many keyboards type a no-break space when the key for `#` is still held, and East Asian ones a
#: wide space.
_ODD_SPACES = "\xa0\u202f\u3000"
_MARKERS = re.compile(
    rf"{FENCED_CODE}|^(?P<markers>[ \t]*+(?:>[ \t{_ODD_SPACES}]*+"
    rf"|(?:\#{{1,6}}+|[-+*]|[0-9]{{1,9}}+[.)])[ \t{_ODD_SPACES}]++)++)",
    re.M,
)


def parse(source: str, budget: Budget, *, by_user: bool = False) -> list[Token]:
    """What a user typed has no HTML, and keeps its line breaks."""
    if not source.isascii():
        source = _MARKERS.sub(_with_plain_spaces, source)
    return _parser(by_user).parse(source, {"budget": budget})


def to_html(tokens: list[Token], *, by_user: bool = False) -> str:
    parser = _parser(by_user)
    return str(parser.renderer.render(tokens, parser.options, {}))


def _with_plain_spaces(found: re.Match[str]) -> str:
    return re.sub(f"[{_ODD_SPACES}]", " ", found[0]) if found["markers"] else found[0]


@cache
def _parser(by_user: bool) -> MarkdownIt:
    # Past `maxNesting` it drops text without a word, so our own limit comes first.
    options = {"html": not by_user, "breaks": by_user, "maxNesting": _DEEPEST + 3}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    if not by_user:
        # Templates indent what is inside their tags, and do not mean it as code.
        parser.disable("code")
        # A URL stays as it is written, as in HTML: it may hold a provider's tag, or name a file.
        parser.normalizeLink = parser.normalizeLinkText = str  # type: ignore[method-assign, assignment]
    parser.block.ruler.before("table", "limits", _check_block)
    parser.inline.ruler.before("text", "limits", _check_time)
    parser.core.ruler.after("inline", "limits", _check_emphasis)
    return parser


def _check_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    budget: Budget = state.env["budget"]
    budget.check_time()
    if state.level > _deepest(budget.limits):
        raise _too_deep(budget.limits, state.src, line)
    return False


def _check_time(state: StateInline, silent: bool) -> bool:
    state.env["budget"].check_time()
    return False


def _check_emphasis(state: StateCore) -> None:
    limits = state.env["budget"].limits
    deepest = _deepest(limits)
    for token in state.tokens:
        if token.children and token.map and any(each.level > deepest for each in token.children):
            raise _too_deep(limits, state.src, token.map[0])


def _deepest(limits: Limits) -> int:
    return min(limits.markup_depth // _ELEMENTS_PER_LEVEL, _DEEPEST)


def _too_deep(limits: Limits, source: str, line: int) -> TemplateLimitError:
    what = f"the Markdown nests more than {_deepest(limits)} deep, which makes too many elements"
    error = limits.exceeded("markup_depth", what)
    *before, error.snippet = source.split("\n", line + 1)[: line + 1]
    error.occurrence = "\n".join(before).count(error.snippet)
    return error
