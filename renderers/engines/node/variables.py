"""The context's variables that a template's code names. Where in doubt, none is required."""

import re
from collections.abc import Iterator

from renderers.engines.blocks import NEVER
from renderers.engines.node.tags import Tag, without_strings
from renderers.engines.outline import EACH, Variable
from renderers.location import line_at
from renderers.runtime.source import Source

_NAME = r"[A-Za-z_$][\w$]*+"
_PATH = rf"{_NAME}(?:\??\.{_NAME})*+"
_USE = re.compile(rf"(?<![\w$.])({_PATH})(?!\s*+(?::|=(?!=)))(\s*+\()?")
_FILTER = re.compile(r"(?<!\|)\|(?!\|)\s*+\w++|\bis\s++(?:not\s++)?\w++")
_LOOPS = (
    re.compile(rf"\b(?:for|each)[\s(]++(?:(?:const|let|var)\s++)?(?P<item>{_NAME})"
               rf"(?:,\s*+{_NAME})?\s++(?:of|in)\s++(?P<items>{_PATH})"),
    re.compile(rf"(?<![\w$.])(?P<items>{_NAME}(?:\.{_NAME})*)\.(?:forEach|map)\(\s*+"
               rf"(?:function\s*+)?\(?\s*+(?P<item>{_NAME})"),
)  # fmt: skip
_BINDING = re.compile(
    r"\b(?:const|let|var|set|for|each|as|import)\b([^=;\n]{0,200}?)(?=[=;\n]|\b(?:of|in)\b|\Z)"
    r"|\b(?:function|macro|mixin|call|catch)\b([^(){}]{0,80}\([^()]*+)"
    r"|\(([^()]*+)\)\s*+=>|(?<![\w$.])([\w$]++)\s*+=(?!=)"
)
_KEYWORDS = """
    and as async await block break call caller case catch const continue default do each elif else
    extends false filter finally for from function if ignore import in include instanceof is let
    loop macro missing mixin new none not null of or return set super switch this throw true try
    typeof undefined unless var void when while with attributes arguments console globalThis process
"""
_NOT_VARIABLES = frozenset(_KEYWORDS.split())
#: A plain call. Eta's go through `it`, and Nunjucks has filters too. A mixin or a component may be
#: defined in any file, so nothing is said of Pug and React.
_FREE_CALLS = {
    "ejs": r"(?<![\w$.])([a-z_][\w$]*+)\((?![^()]*+\)\s*+\{)",
    "eta": r"(?<![\w$.])it\.([a-z_][\w$]*+)\(",
    "nunjucks": r"(?:\|\s*+|(?<![\w$.])(?<!is )(?<!is not )(?=\w++\())([a-z_]\w*+)",
}
_FUNCTIONS = """
    t atob btoa decodeURI decodeURIComponent encodeURI encodeURIComponent escapeFn eval fetch
    isFinite isNaN parseFloat parseInt require setTimeout structuredClone unescape
    abs batch capitalize center cycler d dictsort dump e escape first float forceescape groupby
    indent int join joiner last length list lower nl2br random range reject rejectattr replace
    reverse round safe select selectattr slice sort string striptags sum title trim truncate upper
    urlencode urlize wordcount
"""
_BUILT_IN = frozenset(_FUNCTIONS.split())
#: The object that holds the context. In Eta, no other name is the context's.
_HOLDERS = {"ejs": "locals", "pug": "locals", "eta": "it"}


def bound_names(tags: list[Tag]) -> frozenset[str]:
    """All that the template binds itself, anywhere, and perhaps a few names more."""
    bindings = (found for tag in tags for found in _BINDING.findall(without_strings(tag.code)))
    return frozenset(name for found in bindings for name in re.findall(_NAME, " ".join(found)))


def free_calls(tags: list[Tag], engine: str, bound: frozenset[str]) -> set[str]:
    """The names that are called, and are neither the template's own nor the language's."""
    pattern = _FREE_CALLS.get(engine, NEVER)
    names = {name for tag in tags for name in re.findall(pattern, without_strings(tag.code))}
    return names - bound - _NOT_VARIABLES - _BUILT_IN


def variables_in(tags: list[Tag], engine: str, bound: frozenset[str]) -> Iterator[Variable]:
    items: dict[str, tuple[str, ...]] = {}

    def traced(dotted: str) -> tuple[str, ...]:
        root, *rest = dotted.replace("?", "").split(".")
        if root in items:
            return (*items[root], *rest) if items[root] else ()
        if root == _HOLDERS.get(engine):
            return tuple(rest)
        is_own = root in bound or root in _NOT_VARIABLES or root[0].isupper()
        return () if is_own or engine == "eta" else (root, *rest)

    for tag in tags:
        code = _code_only(tag.code, engine)
        for loop in (found for pattern in _LOOPS for found in pattern.finditer(code)):
            path = traced(loop["items"])
            items[loop["item"]] = (*path, EACH) if path else ()
        for found in _USE.finditer(code):
            path = traced(found[1])
            if found[2] or path[-1:] == ("length",):
                path = path[:-1]
            is_whole = tag.printed and found[1] == tag.code.strip() and "?" not in found[1]
            if path:
                required = is_whole and tag.always and path[0] not in bound
                yield Variable(path, tag.line, tag.printed, required, tag.raw and not found[2])


def props_of(source: Source) -> Iterator[Variable]:
    """The props with no default that a React email's component takes as `({ name, total })`."""
    text = source.text
    exported = re.search(
        rf"\bexport\s++default\s++(?:async\s++)?(?:function\b\s*+)?({_NAME})?", text
    )
    if not exported:
        return
    declared = rf"\b(?:function|const|let)\s++{re.escape(exported[1] or '')}\b[^(;]{{0,200}}"
    start = declared if exported[1] else re.escape(exported[0])
    if found := re.search(rf"{start}\(\s*+\{{([^{{}}\[\]()]*+)\}}", text):
        line = line_at(text, found.start(1), source.first_line)
        for prop in without_strings(found[1]).split(","):
            if name := re.fullmatch(rf"\s*+({_NAME})\s*+(?::[^=]*+)?", prop):
                yield Variable((name[1],), line, printed=True)


def _code_only(code: str, engine: str) -> str:
    code = without_strings(code)
    if engine == "nunjucks":
        return "" if code.startswith(("end", "block")) else _FILTER.sub(" ", code)
    return re.sub(r"`[^`]*+`", lambda text: ",".join(re.findall(r"\$\{([^{}]*+)", text[0])), code)
