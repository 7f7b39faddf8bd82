"""Modern values, properties and media queries, rewritten as those that mail clients read.

Lightning CSS does the work. It also reorders and respells all that it is given, so it is given one
call, declaration or query at a time, and only one that needs it.
"""

import re

from renderers.markup.css import (
    OPAQUE,
    Declaration,
    mask,
    read_declarations,
    replace_calls,
    split_list,
)

#: The root font size of every client, unless the email sets another.
DEFAULT_REM = 16.0

_COLOR = (
    r"(?:(?:ok)?l(?:ab|ch)|hwb|color(?:-mix)?)\("
    r"|(?:rgb|hsl)a?\((?![\d\s.%deg-]++,[\d\s.%,]++\))"
)
_MATH = r"(?:calc|min|max|clamp)\("
_CALL = re.compile(rf"(?<![\w-])(?:{_COLOR}|{_MATH})", re.I)
_MODERN_VALUE = re.compile(rf"{_CALL.pattern}|(?<![\w-])var\(|[0-9]rem\b", re.I)
_LOGICAL = re.compile(
    r"(?:margin|padding|border|inset)-(?:inline|block)|(?:min-|max-)?(?:inline|block)-size"
    r"|inset\Z|border-(?:start|end)-"
)
#: Every modern declaration has one of these, and few others do.
_SIGNS_OF_MODERN = (
    "(",
    "rem",
    "-inline",
    "-block",
    "inline-size",
    "block-size",
    "inset",
    "start",
    "end",
)
_REM = re.compile(rf"{OPAQUE}|(?<![\w.#])(\d*+\.?\d++|\d++)(?i:rem)\b", re.S)
_SRGB = re.compile(r"color: color\(srgb ([\d.e-]++) ([\d.e-]++) ([\d.e-]++)([^()]*+)\);")
_NEGATED_BOUND = re.compile(
    r"(\()?not \((min|max)-([\w-]*(?:width|height)): ([\d.]+)(\w*)\)(?(1)\))"
)
_MEDIA_TYPE = re.compile(r"(?:(?:only\s++)?([a-z]++)\s*+(?:and\s*+|\Z))?(.*)", re.I | re.S)
_FEATURE_TEST = re.compile(r"@supports\s*+(not\s*+)?\(\s*+([\w-]++)\s*+:(.*)\)", re.I | re.S)
#: Lightning CSS recurses for each bracket, and no real value has as many.
_MOST_BRACKETS = 64
#: What Chromium makes of `calc(infinity * 1px)`.
_LONGEST = "33554400"


def is_modern(declaration: Declaration) -> bool:
    """Whether `lower` or resolving variables may change it."""
    name, value, _ = declaration
    if name.startswith("--") or not name:
        return False
    return is_logical(declaration) or bool(
        _MODERN_VALUE.search(value) and _MODERN_VALUE.search(mask(value))
    )


def may_be_modern(text: str) -> bool:
    """A quick look at any text, which is true if a declaration in it `is_modern`."""
    return any(map(text.lower().replace("inline-block", "").__contains__, _SIGNS_OF_MODERN))


def may_need_lowering(css: str) -> bool:
    """A quick look at a whole stylesheet."""
    structure = r"[&\\]|@layer|@property|@supports|@media[^{]{0,200}[<>]|;[^{};]*+\{"
    return bool(re.search(rf"{_MODERN_VALUE.pattern}|-(?:inline|block)\b|{structure}", css, re.I))


def is_logical(declaration: Declaration) -> bool:
    if declaration.key == "text-align":
        return declaration.value.lower() in ("start", "end")
    return bool(_LOGICAL.match(declaration.key))


def lower(declaration: Declaration, right_to_left: bool) -> tuple[Declaration, ...]:
    """One with no variables left, as one or several that old clients read."""
    name, value, important = declaration
    declaration = Declaration(name, replace_calls(value, _CALL, _lower_call), important)
    if not is_logical(declaration):
        return (declaration,)
    # Where the direction matters, the rules for left to right come first.
    blocks = re.findall(r"\{([^{}]*+)\}", _lightning(f"a{{{name}:{declaration.value}}}"))
    physical = read_declarations(blocks[-1 if right_to_left else 0]) if blocks else [declaration]
    return tuple(each.made_important(important) for each in physical)


def rem_to_px(text: str, size: float) -> str:
    return _REM.sub(lambda m: f"{_number(float(m[1]) * size)}px" if m[1] else m[0], text)


def lower_media(condition: str) -> str:
    """`@media (width < 40rem)` as `@media (max-width: 639.98px)`."""

    def bound(found: re.Match[str]) -> str:
        step = 0.001 if found[5] == "em" else 0.02
        side, step = ("max", -step) if found[2] == "min" else ("min", step)
        return f"({side}-{found[3]}: {_number(float(found[4]) + step)}{found[5] or 'px'})"

    condition = rem_to_px(condition, DEFAULT_REM)
    if not re.search("[<>=]", mask(condition)):
        return condition
    lowered, brace, _ = _lightning(condition + "{a{top:0}}").partition(" {")
    return _NEGATED_BOUND.sub(bound, lowered) if brace and lowered[0] == "@" else condition


def join_media(conditions: tuple[str, ...]) -> tuple[str, ...]:
    """Nested `@media` as one where that can be written, since Gmail reads no nested ones."""
    joined: list[str] = []
    for condition in conditions:
        both = joined and _both(joined[-1], condition)
        joined[-1:] = [both] if both else [*joined[-1:], condition]
    return tuple(joined)


def supported(condition: str) -> bool | None:
    """The answer to an `@supports` test for something that is lowered. Others are the client's."""
    found = _FEATURE_TEST.fullmatch(condition)
    if not found or re.search(r"\)\s*+(?:and|or)\b", found[3]):
        return None
    tested = Declaration(found[2], found[3].strip())
    known = tested.name.startswith("--") or "var(" in tested.value
    if not known and is_modern(tested):
        lowered = lower(tested._replace(value=rem_to_px(tested.value, DEFAULT_REM)), False)
        known = not any(map(is_modern, lowered))
    if not known and tested.key in ("color", "background-color"):
        known = bool(re.fullmatch(r"#\w+|(?:rgb|hsl)a?\([^()]*\)|red", tested.value))
    return not found[1] if known else None


def _both(outer: str, inner: str) -> str | None:
    if not all(each.lower().startswith("@media") for each in (outer, inner)):
        return None
    firsts, seconds = split_list(outer[6:]), split_list(inner[6:])
    if re.search(r"\b(?:not|or)\b", outer + inner, re.I) or len(firsts) * len(seconds) > 16:
        return None
    queries = []
    for pair in ((first, second) for first in firsts for second in seconds):
        parts = [found.groups("") for found in map(_MEDIA_TYPE.match, pair) if found]
        types = {kind.lower() for kind, _ in parts} - {"", "all"}
        if len(types) > 1:
            return None
        queries.append(" and ".join([*types, *(rest for _, rest in parts if rest)]) or "all")
    return "@media " + ", ".join(queries)


def _lower_call(call: str) -> str:
    # `line-height` takes numbers, lengths and percentages alike.
    css = f"line-height:{call}" if re.match(_MATH, call, re.I) else f"color:{_in_srgb(call)}"
    # The first declaration is the fallback for old clients.
    found = re.search(r": ([^;]*+);", _lightning(f"a{{{css}}}"))
    if not found or _CALL.search(found[1]):
        return call
    value = found[1].replace("3.40282e38", _LONGEST)
    # Inside another call, a length of nothing still needs its unit.
    return "0px" if value == "0" and "px" in call else value


def _in_srgb(color: str) -> str:
    """Browsers clip a colour that sRGB lacks, where Lightning CSS would make it duller."""
    exact = _SRGB.search(_lightning(f"a{{color:color(from {color} srgb r g b / alpha)}}"))
    if not exact:
        return color
    channels = (round(255 * min(max(float(each), 0), 1)) for each in exact.groups()[:3])
    return f"rgb({' '.join(map(str, channels))}{exact[4]})"


def _lightning(css: str) -> str:
    """Nothing, if it cannot read `css`."""
    from lightningcss import process_stylesheet

    if css.count("(") > _MOST_BRACKETS or "light-dark(" in css.lower():
        return ""
    try:
        return process_stylesheet(css, browsers_list=["ie 11"], minify=False)
    except ValueError:
        return ""


def _number(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")
