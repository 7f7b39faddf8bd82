"""The steps for the built-in blocks: conditions, loops and changes of context."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from renderers.engines.handlebars import sendgrid
from renderers.engines.handlebars.calls import resolved
from renderers.engines.handlebars.expressions import compile_expression, require
from renderers.engines.handlebars.state import Evaluate, Loop, Output, Scope, Site, Step, skip
from renderers.engines.handlebars.syntax import Branch, Path
from renderers.engines.handlebars.values import is_list
from renderers.errors import TemplateSyntaxError
from renderers.runtime import access
from renderers.runtime.access import ABSENT, SETTLED, no_items
from renderers.runtime.kinds import in_order
from renderers.runtime.run import CURRENT_RUN

#: Makes a block's step from its opening tag, its body and its `else`.
Builder = Callable[[Branch, Step, Step, Site], Step]


def repeat(items: Any, body: Step, names: tuple[str, ...], scope: Scope, out: Output) -> bool:
    """Run `body` for each item of a list or value of a mapping. False if there are none."""
    keys = None
    if type(items) is not list:
        if isinstance(items, Mapping):
            keys, items = list(items), items.values()
        elif not access.is_list(items):
            items = no_items(items)
        elif isinstance(items, Collection):
            items = in_order(items)
        else:
            items = list(out.run.budget.each(items))
    loop = Loop(scope.loop, len(items), 0, keys)
    inner = Scope(None, scope, scope.root, loop, scope.parameters, scope.definitions)
    for loop.index, inner.this in enumerate(items):
        out.step()
        if names:
            inner.parameters = bind(scope, names, (inner.this, loop.key))
        body(inner, out)
    return loop.length > 0


def bind(scope: Scope, names: tuple[str, ...], values: Any) -> Mapping[str, Any]:
    """The scope's block parameters, and these. A name without a value is missing."""
    CURRENT_RUN.get().budget.check_time()
    given = dict.fromkeys(names, ABSENT) | dict(zip(names, values, strict=False))
    return {**scope.parameters, **given}


def _subject(branch: Branch, site: Site) -> Evaluate:
    name = branch.call.path.text
    if len(branch.call.arguments) != 1:
        raise TemplateSyntaxError(f"#{name} takes exactly one argument, as in {{{{#{name} x}}}}")
    return compile_expression(branch.call.arguments[0], site)


def _if(branch: Branch, body: Step, otherwise: Step, site: Site) -> Step:
    subject = _subject(branch, site)
    option = dict(branch.call.named).get("includeZero")
    zero_counts = option and compile_expression(option, site)

    def step(scope: Scope, out: Output) -> None:
        value = subject(scope)
        if type(value) not in SETTLED:
            value = resolved("in the condition", value, scope)
        if value or (zero_counts and _is_zero(value) and zero_counts(scope)):
            body(scope, out)
        elif otherwise is not skip:
            otherwise(scope, out)

    return step


def _comparison(branch: Branch, body: Step, otherwise: Step, site: Site) -> Step:
    test = compile_expression(branch.call, site)
    return lambda scope, out: (body if test(scope) else otherwise)(scope, out)


def _each(branch: Branch, body: Step, otherwise: Step, site: Site) -> Step:
    subject, names = _subject(branch, site), branch.parameters
    # A mistyped name would send a receipt without its rows. An `else` makes the loop a test.
    if otherwise is skip and isinstance(path := branch.call.arguments[0], Path):
        subject = require(subject, path, site)

    def step(scope: Scope, out: Output) -> None:
        items = subject(scope)
        if type(items) not in SETTLED:
            items = resolved("in #each", items, scope)
        if not repeat(items, body, names, scope, out):
            otherwise(scope, out)

    return step


def _with(branch: Branch, body: Step, otherwise: Step, site: Site) -> Step:
    subject, names = _subject(branch, site), branch.parameters

    def step(scope: Scope, out: Output) -> None:
        value = resolved("in #with", subject(scope), scope)
        if value or _is_zero(value) or isinstance(value, Mapping):
            _within(value, body, names, scope, out)
        else:
            otherwise(scope, out)

    return step


def handlebars_section(
    value: Any, body: Step, otherwise: Step, names: tuple[str, ...], scope: Scope, out: Output
) -> None:
    """`{{#name}}`, where the name is no helper."""
    if value is True:
        body(scope, out)
    elif is_list(value):
        if not repeat(value, body, names, scope, out):
            otherwise(scope, out)
    elif value or value == "" or _is_zero(value):
        _within(value, body, names, scope, out)
    else:
        otherwise(scope, out)


def _within(value: Any, body: Step, names: tuple[str, ...], scope: Scope, out: Output) -> None:
    inner = scope.enter(value)
    if names:
        inner.parameters = bind(scope, names, (value,))
    body(inner, out)


def _is_zero(value: Any) -> bool:
    return value is not False and bool(value == 0)


#: Blocks that run their body in the context around them.
CONDITIONS: dict[str, Builder] = {
    "if": _if,
    "unless": lambda branch, body, otherwise, site: _if(branch, otherwise, body, site),
    **dict.fromkeys(sendgrid.TESTS, _comparison),
}
BLOCKS: dict[str, Builder] = {**CONDITIONS, "each": _each, "with": _with}
