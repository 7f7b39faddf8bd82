"""Compiling text and the values printed in it, which is where a render spends its time."""

from collections.abc import Callable
from typing import Any

from renderers.engines.handlebars.calls import resolved
from renderers.engines.handlebars.expressions import compile_call, compile_variable, missing
from renderers.engines.handlebars.state import Output, Scope, Site, Step, skip
from renderers.engines.handlebars.syntax import Body, Print
from renderers.engines.handlebars.values import show
from renderers.limits import Budget
from renderers.runtime.access import ABSENT, SETTLED
from renderers.runtime.printing import printable
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import HOLE

Printer = Callable[[Scope], str]
#: The first key and further keys to try in plain dicts, the general way, and the tag's site.
_Field = tuple[object, tuple[str, ...], Printer, Site]
#: Text with holes, what fills them, and the tag that follows, with its site.
Stretch = tuple[str, list[_Field], Step | None, Site]

_NO_KEYS: dict[object, Any] = {}
_NO_SHORTCUT = object()


def stretch(nodes: list[str | Print], tag: Step | None, site: Site, budget: Budget) -> Stretch:
    """The text before `tag` is one chunk, however many holes it has."""
    fields: list[_Field] = []
    for node in nodes:
        if isinstance(node, Print):
            budget.check_time()
            where = site.on(node.line)
            fields.append((*_shortcut(node, where), compile_print(node, where), where))
    return "".join(node if isinstance(node, str) else HOLE for node in nodes), fields, tag, site


def sequence(stretches: list[Stretch]) -> Step:
    """The step for a body. It gives any error the line of the tag that was running."""

    def step(scope: Scope, out: Output) -> None:
        values, this = out.values, scope.this
        if type(this) is not dict:
            this = _NO_KEYS
        try:
            for chunk, fields, tag, tag_site in stretches:
                if chunk:
                    out.chunks.append(chunk)
                for first, rest, printer, site in fields:  # noqa: B007
                    value = this.get(first)
                    if rest:
                        for key in rest:
                            value = value.get(key) if type(value) is dict else None
                    if type(value) is not str:
                        value = str(value) if type(value) is int else printer(scope)
                    values.append(value)
                if tag:
                    site = tag_site
                    tag(scope, out)
        except Exception as error:
            site.fail(error)

    return step if stretches else skip


def _shortcut(node: Print, site: Site) -> tuple[object, tuple[str, ...]]:
    """Most tags print a string or a number from nested dicts, which needs no call."""
    path = node.call.path
    elsewhere = path.data or path.depth or path.head in site.parameters
    if elsewhere or not path.parts or not node.call.bare or (node.raw and site.source.html):
        return _NO_SHORTCUT, ()
    return path.parts[0], path.parts[1:]


def compile_print(node: Print, site: Site) -> Printer:
    path, strict = node.call.path, site.options.strict
    bare, raw = node.call.bare, node.raw and site.source.html
    evaluate = compile_variable(path, site) if bare else compile_call(node.call, site, needed=True)
    to_text = printable if site.mustache else show

    def printer(scope: Scope) -> str:
        value = evaluate(scope)
        if type(value) is not str:
            if value is ABSENT:
                if strict:
                    raise missing(path, scope, site)
                return ""
            value = to_text(value if type(value) in SETTLED else resolved(path.text, value, scope))
        return CURRENT_RUN.get().raw(value) if raw and value else value

    return printer


def as_message(body: Body) -> tuple[str, dict[str, Print]] | None:
    """The id and the values of `{{#t}}Hello {{name}}{{/t}}`, if it holds nothing else."""
    pieces: list[str] = []
    values: dict[str, Print] = {}
    for node in body:
        if isinstance(node, str):
            pieces.append(node.replace("%", "%%"))
        elif isinstance(node, Print) and node.call.bare:
            words = "_".join(node.call.path.parts) or "this"
            name = "".join(letter if letter.isalnum() else "_" for letter in words)
            first = values.setdefault(name, node)
            # Two different tags must not share a placeholder: one of them may be raw.
            if (first.call, first.raw) != (node.call, node.raw):
                name = f"{name}_{len(values)}"
                values[name] = node
            pieces.append(f"%({name})s")
        else:
            return None
    return "".join(pieces), values
