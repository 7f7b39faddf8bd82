"""Compiling paths, constants and helper calls into functions of a scope."""

from collections.abc import Callable, Iterable
from typing import Any

from renderers.engines.handlebars import sendgrid
from renderers.engines.handlebars.calls import This, is_function, is_markup_list, resolved
from renderers.engines.handlebars.paths import compile_path
from renderers.engines.handlebars.state import Evaluate, Scope, Site
from renderers.engines.handlebars.stitching import stitch
from renderers.engines.handlebars.syntax import Call, Constant, Expression, Path
from renderers.engines.handlebars.values import read, show
from renderers.errors import MissingVariableError, TemplateRenderError
from renderers.runtime.access import ABSENT, SETTLED, settled
from renderers.runtime.failures import unknown_helper
from renderers.runtime.methods import accepts, call_helper, permitted
from renderers.runtime.pybars_helper import PybarsHelper
from renderers.runtime.run import CURRENT_RUN
from renderers.runtime.translate import translate
from renderers.skeleton import Skeleton

Arguments = tuple[list[Any], dict[str, Any]]


def _lookup(owner: Any, key: Any) -> Any:
    return read(owner, show(key))


#: Helpers that tolerate missing arguments. `log` keeps recipients' data out of logs.
_LENIENT: dict[str, Callable[..., Any]] = {**sendgrid.LENIENT, "log": lambda *_, **__: None}
_FUNCTIONS = {**_LENIENT, "lookup": _lookup, "formatDate": sendgrid.format_date}
BUILT_IN = frozenset({*_FUNCTIONS, "t", "if", "unless", "each", "with", "raw"})


def compile_expression(node: Expression, site: Site, needed: bool = False) -> Evaluate:
    """If the value is `needed`, as it is for printing, a strict render fails without it."""
    if isinstance(node, Constant):
        value = node.value
        return lambda scope: value
    if isinstance(node, Call):
        evaluate = compile_call(node, site, needed)
        return require(evaluate, node.path, site) if needed else evaluate
    evaluate = compile_path(node, site)
    return require(evaluate, node, site) if needed else evaluate


def require(evaluate: Evaluate, path: Path, site: Site) -> Evaluate:
    if not site.options.strict:
        return evaluate

    def required(scope: Scope) -> Any:
        value = evaluate(scope)
        if value is ABSENT:
            raise missing(path, scope, site)
        return value

    return required


def missing(path: Path, scope: Scope, site: Site) -> MissingVariableError:
    if path.word == "lookup":
        return MissingVariableError("lookup found no such key. Test it with #if, or use insert")
    advice = f"Pass it, or test it with {{{{#{'' if site.mustache else 'if '}{path.text}}}}}"
    head = None if site.mustache else path.head
    if head and read(scope.this, head) is ABSENT and read(scope.root, head) is not ABSENT:
        advice = f"Inside a block, the top level's is @root.{path.text}"
    return MissingVariableError(f"the variable {path.text!r} is missing. {advice}", name=path.text)


def helper_name(path: Path, site: Site) -> str | None:
    """The name under which the path may be a helper."""
    return None if site.mustache or path.word in site.parameters else path.word


def compile_variable(path: Path, site: Site) -> Evaluate:
    """A name alone in a tag: the context's value, or else the result of a helper of that name."""
    lookup = compile_path(path, site)
    helper = site.options.helpers.get(helper_name(path, site) or "")
    if helper is None:
        return lookup

    def variable(scope: Scope) -> Any:
        value = lookup(scope)
        if value is ABSENT and accepts(helper, int(isinstance(helper, PybarsHelper))):
            return _invoke(path.text, helper, ([], {}), Call(path), scope, site)
        return value

    return variable


def compile_arguments(node: Call, site: Site, needed: bool) -> Callable[[Scope], Arguments]:
    positional = [compile_expression(argument, site, needed) for argument in node.arguments]
    named = [(key, compile_expression(argument, site, needed)) for key, argument in node.named]

    def arguments(scope: Scope) -> Arguments:
        values, keywords = [], {}
        for evaluate in positional:
            value = evaluate(scope)
            values.append(value if type(value) in SETTLED else _argument(value))
        for key, evaluate in named:
            value = evaluate(scope)
            keywords[key] = value if type(value) in SETTLED else _argument(value)
        return values, keywords

    return arguments


def _argument(value: Any) -> Any:
    return None if value is ABSENT else settled(value)


def from_context(node: Call, arguments: Arguments) -> Iterable[Any]:
    """The arguments that the template's author did not write out."""
    values, keywords = arguments
    pairs = [*zip(node.arguments, values, strict=True)]
    pairs += [(written, keywords[key]) for key, written in node.named]
    return [value for written, value in pairs if not isinstance(written, Constant)]


def is_built_in(node: Call, name: str, site: Site) -> bool:
    return helper_name(node.path, site) == name and name not in site.options.helpers


def compile_call(node: Call, site: Site, needed: bool) -> Evaluate:
    name, html = node.path.text, site.source.html
    if node.bare:
        variable = compile_variable(node.path, site)
        return lambda scope: resolved(name, variable(scope), scope)
    if is_built_in(node, "t", site):
        message = compile_message(node, site, needed)
        return lambda scope: CURRENT_RUN.get().capture(message(scope), html)

    word = helper_name(node.path, site) or ""
    helper = site.options.helpers.get(word) or _FUNCTIONS.get(word)
    lenient = word in _LENIENT and word not in site.options.helpers
    arguments = compile_arguments(node, site, needed and not lenient)
    if helper is not None:
        return lambda scope: _invoke(name, helper, arguments(scope), node, scope, site)
    function = compile_function(node.path, site)
    return lambda scope: _invoke(name, function(scope), arguments(scope), node, scope, site)


def _invoke(
    name: str, helper: Any, arguments: Arguments, node: Call, scope: Scope, site: Site
) -> Any:
    values, keywords = arguments
    if not isinstance(helper, PybarsHelper):
        return call_helper(name, helper, values, keywords)
    seen: list[Any] = []
    result = call_helper(name, helper, [This(scope, seen), *values], keywords)
    if not is_markup_list(result):
        return result
    run, html = CURRENT_RUN.get(), site.source.html
    data = [*from_context(node, arguments), *seen]
    return run.capture(stitch(result, [], data, run, html), html)


def compile_function(path: Path, site: Site) -> Evaluate:
    """What is called but is not a registered helper must be a function in the context."""
    lookup = compile_path(path, site)

    def function(scope: Scope) -> Any:
        if is_function(value := lookup(scope)):
            return permitted(value)
        raise _not_callable(path.text, site)

    return function


def _not_callable(name: str, site: Site) -> TemplateRenderError:
    if name in BUILT_IN:
        form = f"{{{{{name} ...}}}}" if name in (*_FUNCTIONS, "t") else f"{{{{#{name} ...}}}}"
        return TemplateRenderError(f"{name} is written {form}")
    return unknown_helper("helper", name, [*site.options.helpers, *BUILT_IN])


def compile_message(node: Call, site: Site, needed: bool) -> Callable[[Scope], Skeleton]:
    """`{{t "One item" plural="%(count)s items" count=n context="cart"}}`."""
    arguments = compile_arguments(node, site, needed)
    texts = [*node.arguments, *(value for key, value in node.named if key == "plural")]
    authored = all(isinstance(text, Constant) for text in texts)

    def message(scope: Scope) -> Skeleton:
        positional, values = arguments(scope)
        if len(positional) != 1:
            raise TemplateRenderError("t takes one message, and then its values as key=value")
        plural, context = values.pop("plural", None), values.pop("context", None)
        return translate(
            show(positional[0]),
            {key: show(value) for key, value in values.items()},
            authored=authored,
            plural=None if plural is None else show(plural),
            count=values.get("count"),
            context=None if context is None else show(context),
        )

    return message
