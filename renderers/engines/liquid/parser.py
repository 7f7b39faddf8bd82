"""python-liquid's parser, held to the limits."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from renderers.engines.liquid import library
from renderers.engines.liquid.failures import Locator
from renderers.engines.liquid.lexer import never_closed, tokenize_lines, tokenize_template
from renderers.limits import Budget

_BLOCKS = {"capture", "case", "for", "if", "ifchanged", "tablerow", "unless"}
#: The library reserves these everywhere, but they are also everyday names for data.
_LOOP_WORDS = {"cols", "limit", "offset", "required", "reversed"}
#: At each bracket, the library's tokenizer may read on to the end of the expression.
_MOST_LOOKAHEAD = 10_000_000


def parse(locator: Locator, budget: Budget) -> list[library.Node]:
    stream = _Stream(budget)
    try:
        stream.read(tokenize_template(locator.source.text))
        return library.get_parser(_environment(budget.limits.expression_depth)).parse(stream)
    except Exception as error:
        if isinstance(error, library.LiquidSyntaxError) and (tag := stream.unclosed_block()):
            locator.fail(never_closed(tag), tag.start_index, "compile")
        if isinstance(error, library.LiquidError) and error.token and error.token.start_index >= 0:
            locator.fail(error, error.token.start_index, "compile")
        locator.fail(error, stream.offset, "compile")


class _Stream(library.TokenStream):
    """Tokens that look at the clock as they are made, and again as they are used."""

    def __init__(self, budget: Budget, depth: int = 0) -> None:
        super().__init__(iter(()), depth)
        self.budget = budget
        #: Where the latest expression starts, for errors that come with no place.
        self.offset = 0

    def read(self, tokens: Iterable[library.Token]) -> "_Stream":
        for token in tokens:
            self.budget.check_time()
            self.tokens.append(token)
        return self

    def next_token(self) -> library.Token:
        self.budget.check_time()
        return super().next_token()

    def into_inner(
        self, *, tag: library.Token | None = None, eat: bool = True
    ) -> library.TokenStream:
        token = self.current
        if token.kind != library.TOKEN_EXPRESSION:
            raise library.LiquidSyntaxError("missing expression", token=tag or token)
        self.offset = token.start_index
        text = token.value
        if (text.count("(") + text.count("[")) * len(text) > _MOST_LOOKAHEAD:
            raise RecursionError
        self.pos += eat
        in_loop = tag is not None and tag.value in ("for", "tablerow")
        return _Stream(self.budget).read(_free_names(library.tokenize(text, token), in_loop))

    def unclosed_block(self) -> library.Token | None:
        """The innermost block that is still open, if the parser has met the end or an outer end."""
        blocks: list[library.Token] = []
        for token in self.tokens[: self.pos + 1]:
            if token.kind == library.TOKEN_TAG and token.value in _BLOCKS:
                blocks.append(token)
            elif blocks and token.is_tag(f"end{blocks[-1].value}"):
                blocks.pop()
            elif token is self.current and any(token.is_tag(f"end{b.value}") for b in blocks):
                return blocks[-1]
        return blocks[-1] if blocks and self.current is self.eof else None


def _free_names(tokens: Iterable[library.Token], in_loop: bool) -> Iterator[library.Token]:
    """Let `{{ limit }}` and `plan.for` be variables, as they are on Shopify."""
    after_dot = False
    for token in tokens:
        is_name = after_dot or (token.kind in _LOOP_WORDS and not in_loop)
        yield (
            token._replace(kind=library.TOKEN_WORD)
            if is_name and token.kind == token.value
            else token
        )
        after_dot = token.kind == library.TOKEN_DOT


class _Output(library.Tag):
    """`{{ }}`, read through `_Stream.into_inner` as the other tags are."""

    name = library.TOKEN_OUTPUT
    block = False

    def parse(self, stream: library.TokenStream) -> library.Node:
        token = next(stream)
        if not stream.current.value.strip():
            return library.BlockNode(token, [])
        return library.OutputNode(
            token, library.FilteredExpression.parse(self.env, stream.into_inner(eat=False))
        )


class _Lines(library.Tag):
    """`{% liquid %}`, read by our lexer."""

    name = "liquid"
    block = False

    def parse(self, stream: library.TokenStream) -> library.Node:
        assert isinstance(stream, _Stream)
        if stream.peek.kind != library.TOKEN_EXPRESSION:
            return library.BlockNode(stream.current, [])
        token = next(stream)
        lines = _Stream(stream.budget, stream.block_depth).read(tokenize_lines(stream.current))
        try:
            return library.BlockNode(
                token, library.get_parser(self.env).parse_block(lines, end=()).nodes
            )
        except library.LiquidSyntaxError:
            if tag := lines.unclosed_block():
                raise never_closed(tag) from None
            raise
        finally:
            stream.offset = lines.offset or token.start_index


@lru_cache(maxsize=8)
def _environment(depth: int) -> library.Environment:
    class Bounded(library.Environment):
        block_nesting_limit = depth

    environment = Bounded()
    environment.add_tag(_Output)
    environment.add_tag(_Lines)
    return environment
