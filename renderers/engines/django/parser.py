"""Django's parser, with the renderer's helpers as filters and tags."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.template import Engine, Library, Node, Origin, TemplateSyntaxError, defaulttags
from django.template.base import Lexer, Parser, Token, TokenType, kwarg_re
from django.template.library import SimpleBlockNode, SimpleNode
from django.utils.safestring import SafeString
from markupsafe import Markup

from renderers.engines.django.expressions import Expression
from renderers.engines.django.nodes import MjmlNode, Nodes, adapt
from renderers.engines.outline import Mention
from renderers.engines.protocol import EngineOptions, Helper
from renderers.runtime.failures import unknown_helper
from renderers.runtime.methods import call_helper
from renderers.runtime.source import OVERRIDDEN, Source

_NO_ARGUMENT = object()
_MJML = Library()
_MJML.tag("mjml", MjmlNode)


class SourceOrigin(Origin):
    """Where a node is written."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.file, source.file.replace(OVERRIDDEN, ""))
        self.source = source


class EmailParser(Parser):
    """Parses one source, and keeps what its outline needs."""

    def __init__(
        self, source: Source, engine: Engine, options: EngineOptions, in_project: bool
    ) -> None:
        tokens = Lexer(source.text).tokenize()
        for token in tokens:
            token.lineno = (token.lineno or 1) + source.first_line - 1
        libraries = {**engine.template_libraries, "mjml": _MJML}
        self._options = options
        super().__init__(tokens, libraries, engine.template_builtins, SourceOrigin(source))
        self._commands = {
            token.contents.split()[0]
            for token in tokens
            if token.token_type is TokenType.BLOCK and token.contents
        }
        self._depth = 0
        self._load = self.tags["load"]
        self._leave_to_helpers(options.helpers)
        if not in_project:
            self.tags["load"] = self._load_what_there_is
        self.token = Token(TokenType.TEXT, "", lineno=source.first_line)
        self.expressions: dict[Token, list[Expression]] = defaultdict(list)
        self.helpers: list[Mention] = []

    def parse(self, parse_until: Iterable[str] | None = None) -> Nodes:
        limits = self._options.limits
        if self._depth > limits.expression_depth:
            raise limits.exceeded("expression_depth", "blocks nest too deeply")
        self._depth += 1
        parsed = super().parse(parse_until)
        self._depth -= 1
        nodes = Nodes(parsed)
        nodes.contains_nontext = parsed.contains_nontext
        return nodes

    def invalid_block_tag(self, token: Token, command: str, parse_until: Any = None) -> Any:
        """The end of an outer block shows that the inner one was never closed."""
        if parse_until and any(command == f"end{name}" for name, _ in self.command_stack[:-2]):
            self.command_stack.pop()  # This end tag itself.
            self.unclosed_block_tag(parse_until)
        super().invalid_block_tag(token, command, parse_until)

    def next_token(self) -> Token:
        self.token = super().next_token()
        return self.token

    def extend_nodelist(self, nodelist: Any, node: Node, token: Token) -> None:
        super().extend_nodelist(nodelist, node, token)
        adapt(node, self.expressions.get(token, []), self._options.strict)

    def compile_filter(self, token: str) -> Expression:
        owner = self.token
        # The latest token may be an `elif`, or the end of a tag that reads its content first.
        if owner.token_type is TokenType.BLOCK and self.command_stack:
            _, owner = self.command_stack[-1]
        if self.token.contents.startswith("end"):
            self.token = owner
        expression = Expression(token, self, self.token.lineno or 1, self._options.strict)
        self.expressions[owner].append(expression)
        return expression

    def add_library(self, lib: Library) -> None:
        super().add_library(lib)
        # A preview's stand-in also replaces a tag or a filter of the application's own.
        for name, helper in self._options.helpers.items():
            if getattr(helper, "is_stand_in", False) is True:
                self.filters.pop(name, None)
                if name in lib.tags and name not in defaulttags.register.tags:
                    self.tags[name] = self._parse_helper
        # These are left to helpers of the same names, if there are any or no project answers them.
        for tag, setting in (("url", "ROOT_URLCONF"), ("static", "STATIC_URL")):
            is_helper = tag in self._options.helpers or not getattr(settings, setting, None)
            if tag in lib.tags and is_helper:
                self.tags[tag] = self._parse_helper

    def find_filter(self, filter_name: str) -> Any:
        found = self.filters.get(filter_name)
        is_built_in = found and found.__module__ == "django.template.defaultfilters"
        if found and not (is_built_in and filter_name in self._options.helpers):
            return found
        call = self._helper("filter", filter_name)

        def helper(value: Any, argument: Any = _NO_ARGUMENT) -> Any:
            return call(value) if argument is _NO_ARGUMENT else call(value, argument)

        return helper

    def _load_what_there_is(self, parser: Parser, token: Token) -> Any:
        """A library of the project's is not here, so what it would bring is left to helpers."""
        _, *names = token.contents.split()
        for group in [names] if names[-2:-1] == ["from"] else [[name] for name in names]:
            if group[-1] in self.libraries:
                self._load(self, Token(TokenType.BLOCK, " ".join(["load", *group])))
            else:
                self._leave_to_helpers(tag for tag in self._commands if not tag.startswith("end"))
        return self._load(self, Token(TokenType.BLOCK, "load"))

    def _leave_to_helpers(self, tags: Iterable[str]) -> None:
        for name in tags:
            self.tags.setdefault(name, self._parse_helper)

    def _parse_helper(self, parser: Parser, token: Token) -> Node:
        """`{% name a b=c as d %}`, as a simple tag. With an `endname`, it is given its content."""
        name, *bits = token.split_contents()
        target = None
        if bits[-2:-1] == ["as"]:
            *bits, _, target = bits
        args: list[Any] = []
        named: dict[str, Any] = {}
        for bit in bits:
            if not (match := kwarg_re.match(bit)):
                raise TemplateSyntaxError(f"Malformed arguments to the tag {name!r}")
            if match[1]:
                named[match[1]] = self.compile_filter(match[2])
            else:
                args.append(self.compile_filter(match[2]))
        call = self._helper("tag", name)
        if f"end{name}" not in self._commands:
            return SimpleNode(call, False, args, named, target)
        nodelist = self.parse((f"end{name}",))
        self.delete_first_token()
        return SimpleBlockNode(nodelist, call, False, args, named, target)

    def _helper(self, kind: str, name: str) -> Helper:
        self.helpers.append(Mention(name, self.token.lineno or 1))
        helpers = self._options.helpers
        tags = (tag for tag, parse in self.tags.items() if parse != self._parse_helper)
        known = {*helpers, *(self.filters if kind == "filter" else tags)}
        helper = helpers.get(name)

        def call(*args: Any, **named: Any) -> Any:
            if helper is None:
                raise unknown_helper(kind, name, known - {name})
            result = call_helper(name, helper, args, named)
            # Django's filters know only their own kind of safe text.
            return SafeString(result) if type(result) is Markup else result

        return call
