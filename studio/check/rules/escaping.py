"""Values that reach the HTML or a URL unescaped.

Outlines and landings only say where to look. What decides is a second render in which each
suspect string ends in a mark: a helper or a filter may escape it on the way.
"""

import re
from collections.abc import Iterable, Iterator

from renderers.inspection import Variable
from renderers.location import Location
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import View
from studio.samples.contexts import Path, covers, dotted, leaves

#: Escaping changes the ampersand. Digits survive a change of case.
_MARK = "&86420{}9"
_MARKS = re.compile(r"(&?)86420(\d+)9")
_ENCODED_ALREADY = re.compile(r"%[0-9A-Fa-f]{2}|\A[\w.\[\]-]++=[^=]")


@rule(
    "raw-value",
    "warning",
    View,
    "Print it escaped, or through the helper `markdown` or `clean_html` if users wrote it. "
    "If it is HTML that you trust, have the application pass it as Markup.",
)
def raw_value(view: View) -> Iterator[Fault]:
    variant = view.variant
    own = {"locale", "dir", *variant.renderer.config.globals}.difference(view.context)
    written = [(s, v) for s, v in variant.html_variables if v.raw and v.path[0] not in own]
    landed = "\0".join({landing.value for landing in view.trace.landings if landing.raw})
    if not written and not landed:
        return
    suspects = [
        path
        for path, text in view.samples
        if (text and text in landed) or any(covers(variable.path, path) for _, variable in written)
    ]
    reached = _probe(view, suspects)
    unescaped = [path for path, intact in reached.items() if intact]
    for spot, variable in written:
        if any(covers(variable.path, path) for path in unescaped) or not _is_cleared(
            view, variable, reached
        ):
            yield Fault(f"{dotted(variable.path)} reaches the HTML unescaped", spot)
    for path in unescaped:
        if not any(covers(variable.path, path) for _, variable in written):
            yield Fault(f"{dotted(path)} reaches the HTML unescaped", _spot_of_raw(view, path))


@rule("unencoded-query", "warning", View, "Encode it, or turn `strict` on, which does that.")
def unencoded_query(view: View) -> Iterator[Fault]:
    if view.variant.renderer.config.strict or view.is_lenient:
        return
    landings = view.trace.landings
    queries = "\0".join({at.value.lower() for at in landings if at.place.in_query})
    suspects = [
        path
        for path, text in (view.samples if any(at.place.in_query for at in landings) else ())
        if text.lower() in queries and not _ENCODED_ALREADY.search(text)
    ]
    for path, intact in _probe(view, suspects, in_query=True).items():
        if intact:
            message = f"{dotted(path)} is put in a URL's query as it is, so & or + in it breaks"
            yield Fault(f"{message} the link", _spot_in_query(view, path))


def _spot_in_query(view: View, path: Path) -> Location:
    if again := view.retraced({path: _MARK.format(0)}):
        for hole, landing in enumerate(again.trace.landings):
            if landing.place.in_query and _MARK.format(0) in landing.value:
                return Location.of(again.html.value(hole).origin)
    return Location()


def _probe(view: View, suspects: Iterable[Path], in_query: bool = False) -> dict[Path, bool]:
    """The suspects that get to the HTML, or to a query, and whether they get there unchanged."""
    paths = list(dict.fromkeys(suspects))
    marks = {path: _MARK.format(index) for index, path in enumerate(paths)}
    again = view.retraced(marks) if marks else None
    if again is None:
        # One string that a helper parses, such as a date, must not hide the others.
        halves = (paths[: len(paths) // 2], paths[len(paths) // 2 :]) if len(paths) > 1 else ()
        return {p: x for half in halves for p, x in _probe(view, half, in_query).items()}
    queries = (each.value for each in again.trace.landings if each.place.in_query)
    output = "\0".join(queries) if in_query else again.trace.authored or ""
    # A block of an HTML file may be the subject, where nothing needs escaping.
    output += "" if in_query else again.email.subject.replace("&", "")
    reached: dict[Path, bool] = {}
    for ampersand, index in _MARKS.findall(output):
        for path in paths[int(index) : int(index) + 1]:
            reached[path] = reached.get(path, False) or bool(ampersand)
    return reached


def _is_cleared(view: View, variable: Variable, reached: dict[Path, bool]) -> bool:
    """Its strings came out escaped, or it holds none. A branch that was not taken is not clear."""
    values = {path: value for path, value in leaves(view.context) if covers(variable.path, path)}
    if not values or not reached.keys().isdisjoint(values):
        return bool(values)
    return all(value is not None and type(value) is not str for value in values.values())


def _spot_of_raw(view: View, path: Path) -> Location:
    html, texts = view.source_map.html, [text for at, text in view.samples if at == path and text]
    raw = ((hole, value) for hole, value in enumerate(html.values) if type(value) is not str)
    holes = (hole for hole, value in raw if any(text in value for text in texts))
    return next((Location.of(html.value(hole).origin) for hole in holes), Location())
