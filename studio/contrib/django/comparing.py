"""Watching Django's own engine, under `mailstudio compare`."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from functools import cache, partial
from inspect import unwrap
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import connections, transaction
from django.template import Context, Engine, Template, Variable, defaultfilters
from django.template.base import FilterExpression
from django.template.defaulttags import NowNode
from django.template.library import TagHelperNode
from django.utils import translation

from renderers.engines.django.lookups import Lookup
from studio.compare.comparer import Comparer, wrap
from studio.compare.reads import RECORDING, REPLAYING, Reads, can_run_once, run_once
from studio.contrib.django.application import REQUEST, DjangoApplication

_NOT_READ = object()


class _Invalid(str):
    """Django's `string_if_invalid`, told apart from the same text as a real value."""

    __slots__ = ()


def watch_django() -> None:
    wrap(Template, "render", _watched_render)
    wrap(Context, "__getitem__", _noted_getitem)
    wrap(Variable, "resolve", _noted_resolve)
    wrap(Lookup, "resolve", _noted_resolve)
    wrap(FilterExpression, "resolve", _filtered_once)
    wrap(TagHelperNode, "__init__", _tag_run_once)
    wrap(NowNode, "render", _now_read_once)
    _comparer(None)  # It lists the emails at exit, if nothing is rendered.


@cache
def _comparer(engine: Engine | None) -> Comparer:
    """Tests that override TEMPLATES get another engine, which may have other folders."""
    if engine:
        processors = engine.template_context_processors
        engine.template_context_processors = tuple(map(run_once, processors))

    def renderer() -> Any:
        application = DjangoApplication(live=True)
        application.leave_out_unused()
        return application.renderer()

    return Comparer(renderer, translation.get_language, _undoing_queries)


def _watched_render(render: Any, template: Any, context: Any) -> Any:
    # An included template is given a context that is in use already.
    if getattr(context, "template", True) is not None or not _is_default(template.engine):
        return render(template, context)
    if type(template.engine.string_if_invalid) is str:
        template.engine.string_if_invalid = _Invalid(template.engine.string_if_invalid)
    comparer, names = _comparer(template.engine), (template.name, template.origin.name)
    with ExitStack() as stack, comparer.watching(*names, context.flatten(), Reads()) as output:
        output.append(render(template, context))
        stack.callback(REQUEST.reset, REQUEST.set(getattr(context, "request", None)))
    return output[0]


def _is_default(engine: Engine) -> bool:
    with suppress(ImproperlyConfigured):
        return engine is Engine.get_default()
    return False


def _noted_getitem(getitem: Any, context: Context, name: str) -> Any:
    value = getitem(context, name)
    if (reads := RECORDING.get()) and name not in ("True", "False", "None"):
        reads.variables.setdefault(name, value)
    return value


def _noted_resolve(resolve: Any, variable: Any, context: Any) -> Any:
    """Both engines come through here, so ours is given what theirs found."""
    reads = REPLAYING.get() or RECORDING.get()
    if not reads or not variable.lookups or variable.translate or not isinstance(context, Context):
        return resolve(variable, context)
    name, *rest = variable.lookups
    root, path = context.get(name), tuple(rest)
    if REPLAYING.get():
        found = reads.recall(root, path, lambda: _NOT_READ)
        if found is _NOT_READ:
            return resolve(variable, context)
        # Through our own kind of variable, which has rules for lazy values and proxies.
        holder = Context({"found": found})
        return resolve(type(variable)("found"), holder)
    value = resolve(variable, context)
    # Django hides some failures, which ours has to meet for itself.
    if (value is root and not path) or type(value) is _Invalid:
        return reads.tapped(value)
    return reads.note(root, path, value)


def _filtered_once(resolve: Any, expression: Any, *args: Any, **named: Any) -> Any:
    if expression.filters and (REPLAYING.get() or RECORDING.get()):
        expression = copy(expression)
        expression.filters = [(_filter_run_once(f), rest) for f, rest in expression.filters]
    return resolve(expression, *args, **named)


def _filter_run_once(function: Any) -> Any:
    """Our engine wraps the application's filters, so each is known by what is inside."""
    is_stock = str(getattr(function, "__module__", "")).partition(".")[0] in ("django", "renderers")
    is_wanted = (not is_stock or function is defaultfilters.random) and can_run_once(function)
    return run_once(function, unwrap(function)) if is_wanted else function


def _tag_run_once(initialise: Any, node: Any, *args: Any, **named: Any) -> None:
    initialise(node, *args, **named)
    if not node.takes_context:  # Otherwise it may be there to set a variable.
        node.func = run_once(node.func)


def _now_read_once(render: Any, node: NowNode, context: Context) -> Any:
    now = run_once(lambda form: render(NowNode(form), context), NowNode)(node.format_string)
    if node.asvar:
        context[node.asvar] = now
    return "" if node.asvar else now


@contextmanager
def _undoing_queries() -> Iterator[None]:
    """What a tag writes in our render is rolled back, and no test counts our queries."""
    with ExitStack() as stack:
        for connection in connections.all():
            stack.callback(setattr, connection, "queries_log", connection.queries_log)
            connection.queries_log = deque(maxlen=connection.queries_log.maxlen)
            stack.enter_context(connection.execute_wrapper(partial(_execute, stack, set())))
        yield


def _execute(stack: ExitStack, begun: set[str], execute: Callable[..., Any], *query: Any) -> Any:
    alias = query[-1]["connection"].alias
    if alias not in begun and str(query[0]).lstrip()[:6].upper() in ("INSERT", "UPDATE", "DELETE"):
        begun.add(alias)
        stack.enter_context(transaction.atomic(alias))
        stack.callback(transaction.set_rollback, True, alias)
    return execute(*query)
