"""The steps that run template text written elsewhere: partials, parents and their blocks."""

from collections.abc import Mapping

from renderers.engines.handlebars.calls import resolved
from renderers.engines.handlebars.expressions import compile_expression, missing
from renderers.engines.handlebars.indentation import indented
from renderers.engines.handlebars.state import (
    PARTIAL_BLOCK,
    Closure,
    Evaluate,
    Output,
    Scope,
    Site,
    Step,
)
from renderers.engines.handlebars.syntax import Partial, Path, Slot
from renderers.engines.handlebars.values import overlay, show
from renderers.errors import MissingVariableError, TemplateNotFoundError
from renderers.runtime.access import ABSENT


def define(definitions: Mapping[str, Step], body: Step) -> Step:
    """Run `body` with the inline partials that are written in it."""

    def step(scope: Scope, out: Output) -> None:
        inner = scope.enter(scope.this)
        inner.definitions = {**scope.definitions, **_close_over(definitions, scope)}
        out.run.budget.step(len(inner.definitions))
        body(inner, out)

    return step


def _close_over(definitions: Mapping[str, Step], scope: Scope) -> dict[str, Closure]:
    return {name: (step, scope) for name, step in definitions.items()}


def _compile_name(node: Partial, site: Site) -> Evaluate:
    name = node.name
    if isinstance(name, str):
        return lambda scope: name
    # A partial block has a fallback, and so needs no name.
    evaluate = compile_expression(name, site, needed=site.mustache or node.body is None)

    def computed(scope: Scope) -> str:
        value = resolved("in the partial's name", evaluate(scope), scope)
        return "" if value is ABSENT else str(show(value))

    return computed


def _find(name: str, optional: bool, site: Site, out: Output) -> Step | None:
    try:
        if name == PARTIAL_BLOCK:
            raise TemplateNotFoundError("there is no block here: call this partial with {{#> ...}}")
        if not name:
            raise TemplateNotFoundError("the computed name of this partial is empty")
        step: Step = out.run.include(name, site.source).step
        return step
    except TemplateNotFoundError:
        if optional:
            return None
        raise


def handlebars_partial(
    node: Partial, block: Step | None, definitions: Mapping[str, Step], site: Site
) -> Step:
    name_of = _compile_name(node, site)
    context = node.context and compile_expression(node.context, site)
    named = [(key, compile_expression(value, site)) for key, value in node.named]

    def step(scope: Scope, out: Output) -> None:
        name = name_of(scope)
        this = context(scope) if context else scope.this
        if named:
            this = overlay(this, {key: evaluate(scope) for key, evaluate in named})
        visible = scope.definitions
        if name in visible:
            partial, home = visible[name]
            inner = home.enter(this)
            inner.loop = scope.loop
            if name == PARTIAL_BLOCK:
                visible = _with_block_of(home, visible)
        elif found := _find(name, block is not None, site, out):
            partial, inner = found, scope.enter(this)
        else:
            assert block is not None
            return block(scope.enter(this), out)
        if block is not None:
            visible = {**visible, **_close_over(definitions, scope), PARTIAL_BLOCK: (block, scope)}
        inner.definitions = visible
        try:
            return partial(inner, out)
        except MissingVariableError as error:
            # An argument that the context lacks is the fault of the call.
            path = dict(node.named).get((error.name or "").partition(".")[0])
            if isinstance(path, Path) and compile_expression(path, site)(scope) is ABSENT:
                raise missing(path, scope, site) from None
            raise

    return _nested(indented(step, node.indent))


def _with_block_of(home: Scope, definitions: Mapping[str, Closure]) -> Mapping[str, Closure]:
    """Inside a partial block, `@partial-block` means what it did where the block was written."""
    restored = dict(definitions)
    del restored[PARTIAL_BLOCK]
    if PARTIAL_BLOCK in home.definitions:
        restored[PARTIAL_BLOCK] = home.definitions[PARTIAL_BLOCK]
    return restored


def mustache_partial(node: Partial, overrides: Mapping[str, Step], site: Site) -> Step:
    name_of = _compile_name(node, site)

    def step(scope: Scope, out: Output) -> None:
        if partial := _find(name_of(scope), not site.options.strict, site, out):
            inner = scope
            if overrides:
                inner = scope.enter(scope.this)
                # The template furthest from the parent has the last word.
                inner.definitions = {**_close_over(overrides, scope), **scope.definitions}
            partial(inner, out)

    return _nested(indented(step, node.indent))


def slot(node: Slot, default: Step) -> Step:
    def override(scope: Scope, out: Output) -> None:
        content, home = scope.definitions[node.name]
        inner = scope.enter(scope.this)
        inner.definitions = home.definitions
        content(inner, out)

    filled = _nested(indented(override, node.indent, node.standalone))
    return lambda scope, out: (filled if node.name in scope.definitions else default)(scope, out)


def _nested(inner: Step) -> Step:
    def step(scope: Scope, out: Output) -> None:
        with out.run.budget:
            inner(scope, out)
        out.step()

    return step
