"""Jinja's own parser, run against the clock."""

import re
from collections.abc import Iterator
from typing import NoReturn

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from renderers.engines.protocol import Source
from renderers.limits import Budget

_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_TAG = re.compile(r"(\{[{%])((?:(?!\{[{%]).)*+)", re.S)


class _Parser(Parser):
    """Reports a block that is never closed where it opens, and not where that comes to light."""

    opening_line = 1

    def parse_statement(self) -> nodes.Node | list[nodes.Node]:
        outer, self.opening_line = self.opening_line, self.stream.current.lineno
        name = self.stream.current.value
        if name.startswith("end") and any(f"name:{name}" in e for e in self._end_token_stack):
            self.opening_line = outer
            self.fail_eof()
        try:
            parsed = super().parse_statement()
        except TemplateSyntaxError:
            if name == "trans" and self._next_of("trans", "endtrans") != "endtrans":
                self.fail("{% trans %} is never closed: add {% endtrans %}", self.opening_line)
            raise
        self.opening_line = outer
        return parsed

    def _next_of(self, *names: str) -> str | None:
        """Skip to the first of these words."""
        words = (token.value for token in self.stream if token.type == "name")
        return next((word for word in words if word in names), None)

    def fail_eof(self, end_tokens: object = None, lineno: object = None) -> NoReturn:
        name = self._tag_stack[-1]
        self.fail(f"{{% {name} %}} is never closed: add {{% end{name} %}}", self.opening_line)


def parse(source: Source, environment: Environment, budget: Budget) -> list[nodes.Node]:
    """The statements of `source`."""
    lexer, text = environment.lexer, environment.preprocess(source.text, source.file)
    open_line = 0

    def tokens() -> Iterator[tuple[int, str, str]]:
        nonlocal open_line
        depth = 0
        for line, kind, token in lexer.tokeniter(text, None):
            budget.check_time()
            if kind == "operator":
                depth += _NESTING.get(token, 0)
                if depth > budget.limits.expression_depth:
                    error = budget.limits.exceeded("expression_depth", "brackets nest too deeply")
                    raise error.at(source.file, line + source.first_line - 1)
            elif kind.endswith(("_begin", "_end")):
                open_line = line if kind in ("variable_begin", "block_begin") else 0
            yield line, kind, token

    parser = _Parser(environment, "")
    try:
        stream = TokenStream(lexer.wrap(tokens()), None, None)
        for extension in environment.iter_extensions():
            if (filtered := extension.filter_stream(stream)) is not stream:
                stream = TokenStream(filtered, None, None)
        parser.stream = stream
        return parser.subparse()
    except TemplateSyntaxError:
        if open_line and (problem := _unclosed_tag(text, open_line)):
            raise TemplateSyntaxError(problem, open_line) from None
        raise


def _unclosed_tag(text: str, line: int) -> str | None:
    """What is wrong, if a tag that opens on `line` does not close before the next one opens."""
    rest = text.split("\n", line - 1)[-1]
    line_end = len(rest.partition("\n")[0])
    for tag in _TAG.finditer(rest):
        if tag.start() > line_end:
            break
        closing = "}}" if tag[1] == "{{" else "%}"
        if closing not in tag[2]:
            return f"{tag[1]} is never closed: add {closing}"
    return None
