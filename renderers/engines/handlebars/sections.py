"""The steps for blocks that the application gives meaning: by a value, a helper or a lambda."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from renderers.engines.handlebars.blocks import bind, handlebars_section, repeat
from renderers.engines.handlebars.calls import Rendered, This, is_function, resolved
from renderers.engines.handlebars.expressions import (
    Arguments,
    compile_arguments,
    compile_function,
    from_context,
    helper_name,
)
from renderers.engines.handlebars.paths import compile_path
from renderers.engines.handlebars.state import Loop, Output, Scope, Site, Step
from renderers.engines.handlebars.stitching import stitch
from renderers.engines.handlebars.syntax import Body, Branch, Path, Section
from renderers.engines.handlebars.text import as_message, compile_print
from renderers.engines.handlebars.values import is_list, overlay
from renderers.errors import TemplateRenderError
from renderers.runtime.access import ABSENT, SETTLED
from renderers.runtime.methods import accepts, call_helper, permitted
from renderers.runtime.printing import printable
from renderers.runtime.translate import translate
from renderers.skeleton import HOLE, Skeleton


class _BlockRenderer:
    """Renders blocks for one call of a helper or a lambda, and prints what that returns."""

    def __init__(self, out: Output, site: Site) -> None:
        self._out = out
        self._html = site.source.html
        self._rendered: list[str] = []

    def render(self, body: Step, scope: Scope) -> str:
        self._out.step()
        inner = Output(self._out.run)
        body(scope, inner)
        self._rendered.append(inner.run.capture(inner.skeleton(), self._html))
        return self._rendered[-1]

    def print(self, result: Any, data: list[Any]) -> None:
        if result is None or result is False:
            return
        if self._rendered or isinstance(result, list | tuple | Markup):
            self._out.add(stitch(result, self._rendered, data, self._out.run, self._html))
        else:
            # It holds nothing of the template, so it is a value like any helper's.
            self._out.add(Skeleton((HOLE,), [printable(result)]))


def custom_block(branch: Branch, body: Step, otherwise: Step, site: Site) -> Step:
    """A Handlebars block that is not built in."""
    node, names = branch.call, branch.parameters
    helper = site.options.helpers.get(helper_name(node.path, site) or "")
    arguments = compile_arguments(node, site, needed=False)
    lookup = (compile_path if node.bare else compile_function)(node.path, site)
    message = _message(node.path, branch.body, site)

    def run_helper(function: Any, given: Arguments, scope: Scope, out: Output) -> None:
        blocks = _BlockRenderer(out, site)

        def renderer(block: Step) -> Callable[..., Rendered]:
            def render(this: Any = ABSENT, block_params: Any = ()) -> Rendered:
                inner = _scope_for(this, scope)
                if names and block is body:
                    inner.parameters = bind(scope, names, block_params)
                text = blocks.render(block, inner)
                return Rendered([text] if text else [])

            return render

        options = {
            "fn": renderer(body),
            "inverse": renderer(otherwise),
            "root": scope.root,
            "helpers": dict(site.options.helpers),
        }
        seen: list[Any] = []
        result = call_helper(
            node.path.text, function, [This(scope, seen), options, *given[0]], given[1]
        )
        blocks.print(result, [*from_context(node, given), *seen])

    def step(scope: Scope, out: Output) -> None:
        if not node.bare or branch.verbatim:
            run_helper(helper or lookup(scope), arguments(scope), scope, out)
        elif (value := lookup(scope)) is ABSENT and helper and accepts(helper, 2):
            run_helper(helper, ([], {}), scope, out)
        elif value is ABSENT and message:
            message(scope, out)
        else:
            value = resolved(node.path.text, value, scope)
            handlebars_section(value, body, otherwise, names, scope, out)

    return step


def _scope_for(this: Any, scope: Scope) -> Scope:
    """The scope for what a helper passed to `options["fn"]`."""
    if this is ABSENT:
        return scope.enter(scope.this)
    if isinstance(this, This):
        return scope.enter(this._scope.this)
    if type(this).__name__ != "Scope" or not hasattr(this, "overrides"):
        return scope.enter(this)
    # Loop helpers build pybars3's own Scope to set @index, @first and @last.
    inner = _scope_for(this.context, scope)
    if this.overrides:
        inner = scope.enter(overlay(inner.this, this.overrides))
    if this.index is not None:
        keys = None if this.key is None else {this.index: this.key}
        inner.loop = Loop(scope.loop, this.index + (1 if this.last else 2), this.index, keys)
    return inner


def mustache_section(node: Section, body: Step, site: Site) -> Step:
    lookup = compile_path(node.path, site)
    fallback = _helper_section(node, body, site) or _message(node.path, node.body, site)

    def inverted(scope: Scope, out: Output) -> None:
        value = lookup(scope)
        if type(value) not in SETTLED and not _is_lambda(value):
            value = resolved(node.path.text, value, scope)
        if not value:
            body(scope, out)

    def section(scope: Scope, out: Output) -> None:
        value = lookup(scope)
        if type(value) not in SETTLED:
            if _is_lambda(value):
                _run_lambda(permitted(value), node, body, scope, out, site)
                return
            value = resolved(node.path.text, value, scope)
        if value is True:
            body(scope, out)
        elif not value:
            if value is ABSENT and fallback:
                fallback(scope, out)
        elif is_list(value):
            repeat(value, body, (), scope, out)
        else:
            body(scope.enter(value), out)

    return inverted if node.inverted else section


def _helper_section(node: Section, body: Step, site: Site) -> Step | None:
    """The step for a section named for a helper, which applies where the context lacks the name."""
    helper = site.options.helpers.get(node.path.word or "")
    if helper is None:
        return None

    def step(scope: Scope, out: Output) -> None:
        inner = Output(out.run)
        body(scope, inner)
        text = out.run.capture(inner.skeleton(), html=False).strip()
        arguments = [text] if accepts(helper, 1) else text.rsplit(maxsplit=1)
        out.add(Skeleton((HOLE,), [printable(call_helper(node.path.text, helper, arguments, {}))]))

    return step


def _is_lambda(value: Any) -> bool:
    """A function that takes the section. One without parameters just gives a value."""
    return is_function(value) and (accepts(value, 1) or not accepts(value, 0))


def _run_lambda(
    function: Any, node: Section, body: Step, scope: Scope, out: Output, site: Site
) -> None:
    """Call `function(rendered)`, or as chevron does `function(text, render)`.

    Only the section itself is ever rendered, so nothing that a lambda builds runs as a template.
    """
    blocks = _BlockRenderer(out, site)
    written = site.source.text[node.span]

    def render(text: str, data: Any = ABSENT) -> str:
        if not written or written not in text:
            return text
        return text.replace(written, blocks.render(body, _scope_for(data, scope)))

    given = [str(blocks.render(body, scope))] if accepts(function, 1) else [written, render]
    blocks.print(call_helper(node.path.text, function, given, {}), [])


def _message(path: Path, body: Body, site: Site) -> Step | None:
    """The step for `{{#t}}`, which applies where the context has no `t`."""
    if path.word != "t":
        return None
    message, values = as_message(body) or (None, {})
    printers = [(name, compile_print(node, site)) for name, node in values.items()]

    def step(scope: Scope, out: Output) -> None:
        if message is None:
            raise TemplateRenderError("{{#t}} can hold only text and variables")
        out.add(translate(message, {name: text(scope) for name, text in printers}, authored=True))

    return step
