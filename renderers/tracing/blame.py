"""A value that a macro or a partial was given is the fault of the call that gave it."""

import re
from collections.abc import Callable

from renderers.tracing.origins import Origin

_STRING = re.compile(r""""[^"]*+"|'[^']*+'""")
_NAME = re.compile(r"(?<![\w.|])[^\W\d]\w*+")
_MACRO = re.compile(r"\{%[-+]?\s*+macro\s++(\w++)\s*+\((.*?)%\}", re.S)


def responsible_call(printed: Origin, read: Callable[[str], str]) -> Origin:
    """Follow a printed value outwards, for as long as it is an argument. `read` gives a file."""
    blamed, code = printed, printed.code
    for call in printed.calls:
        above = "\n".join(read(blamed.file).split("\n")[: blamed.line])
        arguments = _arguments(_STRING.sub("", call.code), above)
        names = [name for name in _NAME.findall(_STRING.sub("", code)) if name in arguments]
        if not names:
            break
        blamed, code = call, arguments[names[0]]
    return blamed


def _arguments(call: str, above: str) -> dict[str, str]:
    """The code that `call` gives for each parameter. A macro that it calls is defined `above`."""
    name, parameters = (_MACRO.findall(above) or [("", "")])[-1]
    parameters = _STRING.sub("", parameters)
    given = call.partition("(")[2].split(",")
    names = re.findall(r"(?:\A|,)\s*+(\w++)", parameters) if name in call else []
    by_position = dict.fromkeys(names, "") | dict(zip(names, given, strict=False))
    return by_position | dict(re.findall(r"(\w++)(?:=|\s++=\s*+|:\s*+)([^\s,]*+)", call))
