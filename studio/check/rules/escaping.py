"""Values that reach the HTML or a URL unescaped.

Outlines and landings only say where to look. What decides is a second render in which each
suspect string ends in a mark: a helper or a filter may escape it on the way.
"""

import re
from collections.abc import Iterable, Iterator

from renderers.inspection import Variable
from studio.check.contexts import Path, covers, dotted, leaves
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import View
from studio.check.source_files import Spot

#: Escaping changes the ampersand, and so does encoding. Digits survive a change of case.
_MARK = "&86420{}9"
_MARKS = re.compile(r"(&?)86420(\d+)9")
_ENCODED_ALREADY = re.compile(r"%[0-9A-Fa-f]{2}|\A[\w.\[\]-]++=[^=]")
_ENCODES = re.compile(r"url_?(?:encode|escape|param)|encode_?uri", re.I)


@rule(
    "raw-value",
    "warning",
    View,
    "Print it escaped. If it is HTML that you trust, have the application pass it as Markup.",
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
    reached = _probe(view, suspects, in_query=False)
    unescaped = [path for path, intact in reached.items() if intact]
    for spot, variable in written:
        if any(covers(variable.path, path) for path in unescaped) or not _is_cleared(
            view, variable, reached
        ):
            yield Fault(f"{dotted(variable.path)} reaches the HTML unescaped", spot)
    for path in unescaped:
        if not any(covers(variable.path, path) for _, variable in written):
            spot = next((spot for spot, _ in _uses(view, path)), Spot())
            yield Fault(f"{dotted(path)} reaches the HTML unescaped", spot)


@rule(
    "unencoded-query",
    "warning",
    View,
    "Encode it, with `urlencode` in Jinja or `url_encode` in Liquid, or pass in the whole URL.",
)
def unencoded_query(view: View) -> Iterator[Fault]:
    landed = {landing.value for landing in view.trace.landings if landing.place.in_query}
    if not landed:
        return
    queries = "\0".join(landed).lower()
    suspects = [
        path
        for path, text in view.samples
        if (text.lower() in queries if text else text in landed)
        and not _ENCODED_ALREADY.search(text)
    ]
    for path, intact in _probe(view, suspects, in_query=True).items():
        if intact:
            message = f"{dotted(path)} is put in a URL's query as it is, so & or + in it breaks"
            yield Fault(f"{message} the link", _spot_in_query(view, path))


def _probe(view: View, suspects: Iterable[Path], in_query: bool) -> dict[Path, bool]:
    """Those that get to the HTML, or to a query, and whether they get there unchanged."""
    paths = list(dict.fromkeys(suspects))
    marks = {path: _MARK.format(index) for index, path in enumerate(paths)}
    trace = view.retraced(marks) if marks else None
    if trace is None:
        # One string that a helper parses, such as a date, must not hide the others.
        halves = (paths[: len(paths) // 2], paths[len(paths) // 2 :]) if len(paths) > 1 else ()
        return {p: x for half in halves for p, x in _probe(view, half, in_query).items()}
    if in_query:
        output = "\0".join(each.value for each in trace.landings if each.place.in_query)
    else:
        output = trace.authored or ""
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


def _uses(view: View, path: Path) -> Iterator[tuple[Spot, Variable]]:
    return ((s, v) for s, v in view.variant.html_variables if v.printed and covers(v.path, path))


def _spot_in_query(view: View, path: Path) -> Spot:
    def unlikeliness(spot: Spot) -> tuple[bool, bool]:
        line = view.variant.files.get(spot.file or "").line(spot.line or 0)
        return not re.search(r"[?&;][\w.-]*=", line), bool(_ENCODES.search(line))

    return min((spot for spot, _ in _uses(view, path)), key=unlikeliness, default=Spot())
