"""Jinja expressions as Python expressions. Nothing is evaluated while compiling."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from jinja2 import TemplateSyntaxError, nodes
from jinja2.runtime import Context

from renderers.engines.jinja import costs, operators, strings
from renderers.engines.jinja.code import Code
from renderers.engines.jinja.environment import Environment
from renderers.engines.jinja.i18n import Gettext, written_message
from renderers.engines.jinja.scopes import Scope, written_path
from renderers.engines.jinja.undefined import NOTHING, lenient
from renderers.runtime.failures import raise_unknown
from renderers.runtime.kinds import by_value
from renderers.runtime.printing import printable
from renderers.skeleton import HOLE, Captured, Skeleton, Written

_GUARDED: dict[str, Callable[..., Any]] = {
    "+": operators.add,
    "-": operators.subtract,
    "*": operators.multiply,
    "**": operators.power,
    "%": operators.modulo,
}
_COMPARISONS = {"eq": "==", "ne": "!=", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<="}
_LOOP_FIELDS = {"index", "index0", "revindex", "revindex0", "first", "last", "length", "depth"}
#: Filters that work on an enum's value. Those that print their input do so anyway.
_TAKE_A_VALUE = {
    *("abs", "filesizeformat", "float", "int", "round"),
    *("count", "first", "last", "length", "list", "reverse"),
}
#: Inlined fast paths are slow to compile, so only this many are written.
_MOST_INLINED = 1500
#: What starts a URL's query, a parameter or a route.
_DELIMITERS = ("?", "&", "#/", "#!")
#: The code for `self`.
_ALL_BLOCKS = "Block.all(names, blocks)"


class ExpressionCompiler:
    """Compiled code has `out`, `names` and `blocks` at hand, and `t` as a scratch variable."""

    def __init__(self, environment: Environment, code: Code) -> None:
        self.environment = environment
        self.code = code
        self.scope = Scope(None, {})
        #: The variables that hold a loop's `loop`.
        self.loops: set[str] = set()
        #: What a filter block or set block feeds to its first filter.
        self.filtered = ""
        self._testing = False
        self._depth = 0
        self._inlined = 0

    def fail(self, message: str) -> NoReturn:
        raise TemplateSyntaxError(message, self.code.line)

    @contextmanager
    def nested(self) -> Iterator[None]:
        budget = self.code.budget
        budget.check_time()
        self._depth += 1
        if self._depth > budget.limits.expression_depth:
            raise budget.limits.exceeded("expression_depth", "tags or expressions nest too deeply")
        yield
        self._depth -= 1

    def expression(self, node: nodes.Node) -> str:
        """A value to work on, which may be used more than once."""
        code = self.reference(node)
        if not isinstance(node, nodes.Name | nodes.Getattr | nodes.Getitem):
            return code
        return self._unless("in SETTLED", "settled", code)

    def reference(self, node: nodes.Node) -> str:
        """A value as it is stored: to print, to read an attribute of, or to assign to."""
        if isinstance(node, nodes.Name):
            return self.name(node.name)
        with self.nested():
            return self._expression(node)

    def condition(self, node: nodes.Node) -> str:
        testing, self._testing = self._testing, True
        code = self.expression(node)
        self._testing = testing
        return code

    def printed(self, node: nodes.Node) -> str:
        value = self.reference(node)
        if isinstance(node, nodes.Tuple):
            return self.apply(costs.shown, value)
        if finalize := self.environment.finalize:
            given = [self._leading(finalize)] if hasattr(finalize, "jinja_pass_arg") else []
            value = self.apply(finalize, *given, value)
        return self._unless("is str", "printable", value)

    def _leading(self, function: Callable[..., Any]) -> str:
        return f"leading_argument({self.code.constant(function)}, names)"

    def _unless(self, usual: str, function: str, value: str) -> str:
        """Call `function` on `value`, unless its type is the `usual` one, which needs no call."""
        if not self._inline():
            return f"{function}({value})"
        if value.isidentifier():
            return f"({value} if type({value}) {usual} else {function}({value}))"
        return f"(t if type(t := {value}) {usual} else {function}(t))"

    def name(self, name: str) -> str:
        if variable := self.scope.find(name) or self.scope.resolved.get(name):
            return variable
        if name == "self":
            return _ALL_BLOCKS
        return self.scope.resolved.setdefault(name, self.code.variable())

    def missing(self, name: str, hint: str | None = None) -> str:
        return self.code.constant(self.environment.undefined(hint, name=name))

    def apply(self, function: Callable[..., Any], *arguments: str) -> str:
        return f"{self.code.constant(function)}({', '.join(arguments)})"

    def call(self, node: nodes.Call, *extra: str) -> str:
        """The arguments for `invoke` or `print_call`."""
        match node:
            case nodes.Call(node=nodes.Getattr(node=nodes.Const(), attr="join"), args=[items]):
                _mark_items(items)
        args, named = self._arguments(node)
        positional = "".join(f"{argument}, " for argument in args)
        return (
            f"out, names, {self._callee(node)}, ({positional}), {{{', '.join([*named, *extra])}}}"
        )

    def _inline(self) -> bool:
        self._inlined += 1
        return self._inlined <= _MOST_INLINED

    def _expression(self, node: nodes.Node) -> str:
        value = self.expression
        match node:
            case nodes.Const():
                return self.code.constant(costs.within_digits(node.value))
            case nodes.Getattr():
                return self._attribute(node)
            case nodes.Getitem(arg=nodes.Slice() as cut):
                ends = [value(end) if end else "None" for end in (cut.start, cut.stop, cut.step)]
                return self.apply(operators.sliced, value(node.node), *ends)
            case nodes.Getitem(arg=nodes.Const(value=str(key))):
                return self._member("item", value(node.node), key, node)
            case nodes.Getitem():
                return f"item({value(node.node)}, {value(node.arg)}, {written_path(node)!r})"
            case nodes.Filter() | nodes.Mod() if call := _with_its_values(node):
                return value(call)
            case nodes.Filter():
                return self._filter(node)
            case nodes.Test():
                return self._apply_named("test", self.environment.tests, node, value(node.node))
            case nodes.Call():
                return f"invoke({self.call(node)})"
            case nodes.Add():
                return self.apply(
                    operators.add, *map(value, map(_written, (node.left, node.right)))
                )
            case nodes.BinExpr() if node.operator in _GUARDED:
                return self.apply(_GUARDED[node.operator], value(node.left), value(node.right))
            case nodes.BinExpr():
                return f"({value(node.left)} {node.operator} {value(node.right)})"
            case nodes.Not():
                return f"(not {self.condition(node.node)})"
            case nodes.UnaryExpr():
                return f"({node.operator}{value(node.node)})"
            case nodes.Compare():
                return self._compare(node)
            case nodes.CondExpr():
                otherwise = value(node.expr2) if node.expr2 else self.code.constant(NOTHING)
                return f"({value(node.expr1)} if {self.condition(node.test)} else {otherwise})"
            case nodes.Concat():
                return self._concat(node)
            case nodes.Tuple():
                items = "".join(f"{value(item)}, " for item in node.items)
                return self.apply(costs.paid_for_items, f"({items})")
            case nodes.List():
                made = self.apply(costs.OwnList, f"[{', '.join(map(value, node.items))}]")
                return self.apply(costs.paid_for_items, made)
            case nodes.Dict():
                pairs = [f"{self._bounded(pair.key)}: {value(pair.value)}" for pair in node.items]
                made = self.apply(costs.OwnDict, f"{{{', '.join(pairs)}}}")
                return self.apply(costs.paid_for_items, made)
            case nodes.ExtensionAttribute():
                extension = self.environment.extensions[node.identifier]
                return self.code.constant(getattr(extension, node.name))
            case nodes.ContextReference() | nodes.DerivedContextReference():
                return self.apply(Context, self.code.constant(self.environment), "names, None, {}")
            case _:
                return self.fail(f"a {type(node).__name__.lower()} cannot be used here")

    def _concat(self, node: nodes.Concat) -> str:
        join = strings.join_markup if self.environment.html else strings.join_plain
        terms = (self._operand(_written(term)) for term in node.nodes)
        parts = (self.apply(printable, term) for term in terms)
        return self.apply(join, f"({', '.join(parts)})")

    def _operand(self, node: nodes.Node) -> str:
        """A value that is about to be worked on, which in a condition may be missing."""
        code = self.expression(node)
        if self._testing and self.environment.strict and not isinstance(node, nodes.Const):
            return self.apply(lenient, code)
        return code

    def _bounded(self, node: nodes.Node) -> str:
        code = self.expression(node)
        return code if isinstance(node, nodes.Const) else self.apply(costs.bounded, code)

    def _attribute(self, node: nodes.Getattr) -> str:
        owner = self.reference(node.node)
        if owner in self.loops and node.attr in _LOOP_FIELDS:
            return f"{owner}.{node.attr}"
        return self._member("attribute", owner, node.attr, node)

    def _member(self, function: str, owner: str, name: str, node: nodes.Node) -> str:
        """Call `function` to read a member, unless it is a key of a plain dict."""
        key, path = repr(name), repr(written_path(node))
        if not self._inline():
            return f"{function}({owner}, {key}, {path})"
        held, first = (owner, owner) if owner.isidentifier() else ("t", f"t := {owner}")
        slow = f"{function}({held}, {key}, {path})"
        return f"({held}[{key}] if type({first}) is dict and {key} in {held} else {slow})"

    def _compare(self, node: nodes.Compare) -> str:
        left, left_node = self.expression(node.expr), node.expr
        tests = []
        for operand in node.ops:
            right = following = self.expression(operand.expr)
            if operand is not node.ops[-1]:
                following = self.code.variable()
                right = f"({following} := {right})"
            left_fixed, right_fixed = (
                isinstance(n, nodes.Const) for n in (left_node, operand.expr)
            )
            if operand.op in _COMPARISONS:
                # Against a constant, no comparison can take long.
                check = partial(self.apply, operators.compared)
                if left_fixed or right_fixed:
                    check = partial(self._unless, "in SETTLED", self.code.constant(by_value))
                left = left if left_fixed else check(left)
                right = right if right_fixed else check(right)
                tests.append(f"{left} {_COMPARISONS[operand.op]} {right}")
            else:
                test = self.apply(operators.contains, left, right)
                tests.append(test if operand.op == "in" else f"not {test}")
            left, left_node = following, operand.expr
        return f"({' and '.join(tests)})"

    def _filter(self, node: nodes.Filter) -> str:
        environment = self.environment
        match node:
            # The author's own markup needs no permission to be raw.
            case nodes.Filter(name="safe", node=nodes.Const(value=str(text))) if (
                environment.html and HOLE not in text and "safe" not in environment.options.helpers
            ):
                return self.code.constant(Captured(text, Skeleton((text,), [])))
            case nodes.Filter(name="join") if "join" not in environment.options.helpers:
                node.args = list(map(_written, node.args))
                _mark_items(node.node)
        subject = self.filtered if node.node is None else self._operand(node.node)
        if node.name in _TAKE_A_VALUE and node.name not in environment.options.helpers:
            subject = self.apply(by_value, subject)
        return self._apply_named("filter", environment.filters, node, subject)

    def _apply_named(
        self, kind: str, table: dict[str, Any], node: nodes.Filter | nodes.Test, subject: str
    ) -> str:
        function = table.get(node.name)
        if function is None:
            return self.apply(raise_unknown, repr(kind), repr(node.name), self.code.constant(table))
        args, named = self._arguments(node)
        args.insert(0, subject)
        if hasattr(function, "jinja_pass_arg"):
            args.insert(0, self._leading(function))
        if named:
            args.append(f"**{{{', '.join(named)}}}")
        return self.apply(function, *args)

    def _arguments(
        self, node: nodes.Call | nodes.Filter | nodes.Test
    ) -> tuple[list[str], list[str]]:
        args = [self._operand(argument) for argument in node.args]
        keywords: list[Any] = node.kwargs
        named = [f"{keyword.key!r}: {self._operand(keyword.value)}" for keyword in keywords]
        if node.dyn_args:
            args.append("*" + self.apply(costs.own_list, self.expression(node.dyn_args)))
        if node.dyn_kwargs:
            named.append("**" + self.apply(costs.own_dict, self.expression(node.dyn_kwargs)))
        return args, named

    def _callee(self, call: nodes.Call) -> str:
        node = call.node
        if isinstance(node, nodes.Getattr):
            owner, name = self.expression(node.node), repr(node.attr)
            method = f"method({owner}, {name}, {written_path(node)!r})"
            is_block = _ALL_BLOCKS in owner and isinstance(node.node, nodes.Name)
            block = f"(Block({name}, names, blocks, 0) if {name} in blocks else {method})"
            return block if is_block else method
        held = self.reference(node)
        if not isinstance(node, nodes.Name) or node.name not in self.environment.functions:
            return held
        function = self.environment.functions[node.name]
        if isinstance(function, Gettext):
            function = Gettext(node.name, call)
        own = self.code.constant(function)
        return f"({own} if type({held}) is undefined else choose({held}, {own}))"


def _written(node: nodes.Expr, starts: tuple[str, ...] = ("",)) -> nodes.Expr:
    """An operand that is joined to others, where a URL must tell the author's text from values."""
    if isinstance(node, nodes.CondExpr):
        # Other text that a condition chooses may be a parameter's value, and need encoding.
        node.expr1 = _written(node.expr1, _DELIMITERS)
        node.expr2 = node.expr2 and _written(node.expr2, _DELIMITERS)
    is_text = isinstance(node, nodes.Const) and type(node.value) is str
    is_own = is_text and node.as_const().startswith(starts)
    return nodes.Const(Written(node.as_const())) if is_own else node


def _mark_items(joined: nodes.Node | None) -> None:
    if isinstance(joined, nodes.List | nodes.Tuple):
        joined.items = list(map(_written, joined.items))


def _with_its_values(node: nodes.Filter | nodes.Mod) -> nodes.Call | None:
    """`_("Hi %(name)s")|format(name=x)` and `... % {"name": x}` as `_("Hi %(name)s", name=x)`."""
    call = node.node if isinstance(node, nodes.Filter) else node.left
    if not isinstance(call, nodes.Call) or "%(" not in (written_message(call) or ""):
        return None
    if isinstance(node, nodes.Mod):
        return nodes.Call(call.node, call.args, call.kwargs, None, node.right)
    if node.name == "format":
        return nodes.Call(call.node, call.args, [*call.kwargs, *node.kwargs], None, node.dyn_kwargs)
    return None
