"""The YAML between `---` lines at the top of a template."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from textwrap import dedent
from typing import Any

from renderers.errors import TemplateSyntaxError
from renderers.suggestions import did_you_mean

KEYS = ("subject", "preheader", "layout", "from", "reply_to", "headers", "link_parameters")
_TABLES = ("headers", "link_parameters")
MAX_SIZE = 16_384

_KEY = "|".join(KEYS).replace("_", "[-_]")
_ANY_KEY = r"""["']?[\w-]++["']?[ \t]*+:"""
# A text part may well start with a ruler, so it takes a key, or nothing, to make front matter.
# A first key that has lost its colon counts too, though not "From the team".
_OPENING = re.compile(
    rf"""\ufeff?\s*+---[ \t]*+\r?\n(?=(?:\s++|\#.*+)*+(?:{_ANY_KEY}|---\s
    |(?!From\ [^@\n]*+\n)(?i:{_KEY})\b|.*+\n\s*+(?:{_KEY}):))""",
    re.X,
)
_KEY_LINE = re.compile(rf"""([ \t]*+)(?:({_KEY})[ \t]*+:|["']?[^:\n]++:(?:\s|\Z))""", re.I)
#: The start of a YAML block, string or mapping, whose further lines may hold anything.
_GOES_ON = re.compile(r"""[|>][-+1-9]{0,2}(?:\s.*)?|"[^"]*+|'[^']*+|\{(?![{%])[^}]*+""")
_CLOSING = re.compile(r"^---[ \t]*+(?:\r?\n|\Z)", re.M)
_TEXT_ENTRY = re.compile(
    r"""^["']?(subject|preheader|from|reply[-_]to)["']?[ \t]*+:(.*+(?:\n++[ \t].*+)*+)""",
    re.M | re.I,
)
_YAML_STRING = re.compile(
    r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')\s*+(?:#.*+)?"""
    r"|[|>][-+1-9]{0,2}[ \t]*+(?:#[^\n]*+)?\n.*+",
    re.S,
)
_COMMENT_AFTER_ADDRESS = re.compile(r"(?:^|\s)#[^@#]*+$")
_HEADER_NAME = re.compile(r"[!-9;-~]+")
_LINE_BREAK = re.compile(r"[\0-\x08\n-\x1f\x85\u2028\u2029]")


@dataclass(frozen=True, slots=True)
class FrontMatter:
    subject: str | None = None
    preheader: str | None = None
    layout: str | None = None
    sender: str | None = None
    reply_to: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    link_parameters: Mapping[str, str] = field(default_factory=dict)
    #: The line of each key that is given.
    lines: Mapping[str, int] = field(default_factory=dict)
    #: The line on which the template itself starts.
    body_line: int = 1


def split_front_matter(file: str, text: str) -> tuple[FrontMatter, str]:
    """The front matter, which may be empty, and the template after it."""
    opening = _OPENING.match(text)
    if not opening:
        return FrontMatter(), text
    first_line = text.count("\n", 0, opening.end()) + 1
    closing = _CLOSING.search(text, opening.end())
    try:
        if not closing or closing.start() > MAX_SIZE:
            raise _error(f"no closing --- line within {MAX_SIZE:,} characters", first_line - 1)
        block = text[opening.end() : closing.start()].replace("\r\n", "\n")
        body_line = text.count("\n", 0, closing.end()) + 1
        return _read(block, first_line, body_line), text[closing.end() :]
    except TemplateSyntaxError as error:
        error.file = file
        raise


def _quote(entry: re.Match[str]) -> str:
    """Make YAML read `{{ name }} joined` or `Re: order #12` as the text that it is."""
    key, value = entry[1], entry[2].lstrip(" \t")
    if _YAML_STRING.fullmatch(value.strip()):
        return f"{key}: {value}"
    first, *more = map(str.strip, value.split("\n"))
    text = " ".join(filter(None, (first, *(line for line in more if line[:2].strip() != "#"))))
    if key.lower() not in ("subject", "preheader"):
        if text[:1] + text[-1:] == "[]" or text.startswith("- "):
            return entry[0]  # A list, to be refused as one.
        text = _COMMENT_AFTER_ADDRESS.sub("", text)
    return f"{key}: {json.dumps(text, ensure_ascii=False)}" + "\n" * len(more)


def _checked(block: str, first_line: int) -> str:
    """Refuse the slips that YAML would blame on a later line, or take for more of a value."""
    key, value, margin = "", "", 0
    for number, line in enumerate(block.split("\n"), first_line):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        entry = _KEY_LINE.match(line)
        if not line[0].isspace():
            if not entry and not re.match(r"[\]}-]", line):
                raise _error("expected `key: value`. Is the colon missing?", number)
            key, _, value = map(str.strip, line.partition(":"))
            key, margin = key.lower().replace("-", "_"), 0
        elif _GOES_ON.fullmatch(value):
            continue
        elif entry and entry[2] and not _is_name_in(key, entry[2], line):
            raise _error(f"{entry[2]} is indented. Start it at the margin", number)
        elif key in _TABLES and not value:
            indent = len(line) - len(line.lstrip())
            margin = margin or indent
            # A line that is indented further is more of the value above.
            if not entry and indent == margin and not line.lstrip().startswith(("{", "}")):
                raise _error("expected `name: value`. Is the colon missing?", number)
    return block


def _is_name_in(table: str, key: str, line: str) -> bool:
    """Whether an indented key is the name of a header, or the parameter in `?from=email`."""
    if table == "link_parameters":
        return key == "from" and "@" not in line
    return table == "headers" and not key.islower()


# A file is asked for its subject, its preheader and its body, in every locale.
@lru_cache(maxsize=256)
def _read(block: str, first_line: int, body_line: int) -> FrontMatter:
    import yaml

    def text_of(node: yaml.Node, what: str) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise _error(f"{what} must be text. Put it in quotes", line)
        return str(node.value).strip()

    def header_of(node: yaml.Node, what: str) -> str:
        value = text_of(node, what)
        if _LINE_BREAK.search(value):
            raise _error(f"{what} must be one line", line)
        if "{{" in value or "{%" in value:
            raise _error(f"{what} is not a template: only subject and preheader are", line)
        return value

    block = _TEXT_ENTRY.sub(_quote, _checked(dedent(block), first_line))
    try:
        # Nodes, not Python objects: every scalar stays text, and no tag or alias is acted on.
        root = yaml.compose(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        # The scanner notices a key without its ": ", or an open quote, only on a later line.
        start = error.context_mark if isinstance(error, yaml.scanner.ScannerError) else None
        mark = start or getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it cannot be read"
        # A character that YAML does not allow has only a position.
        line = mark.line if mark else block.count("\n", 0, getattr(error, "position", 0))
        raise _error(f"not valid YAML: {problem}", first_line + line) from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise _error("expected lines of the form `key: value`", first_line)

    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for key_node, node in root.value if root else ():
        line = first_line + key_node.start_mark.line
        key = text_of(key_node, "a key").lower().replace("-", "_")
        if key not in KEYS:
            hint = did_you_mean(key, KEYS) or f" The keys are {', '.join(KEYS)}."
            raise _error(f"unknown key {key!r}.{hint}", line)
        if key in lines:
            raise _error(f"{key} is given twice", line)
        lines[key] = line
        if key in ("subject", "preheader"):
            values[key] = text_of(node, key)
        elif key not in _TABLES:
            values[key] = header_of(node, key) or None
        elif isinstance(node, yaml.MappingNode) and key == "link_parameters":
            values[key] = {text_of(k, "a name"): header_of(v, "a parameter") for k, v in node.value}
        elif isinstance(node, yaml.MappingNode):
            values[key] = {text_of(k, "a header"): header_of(v, "a header") for k, v in node.value}
            if not all(map(_HEADER_NAME.fullmatch, values[key])):
                raise _error("a header's name must be ASCII, without spaces or colons", line)
            if len({name.lower() for name in values[key]}) < len(node.value):
                raise _error("a header is given twice", line)
        elif node.value:
            raise _error(f"{key} must be indented lines of the form `name: value`", line)
    values["sender"] = values.pop("from", None)
    return FrontMatter(**values, lines=lines, body_line=body_line)


def _error(problem: str, line: int) -> TemplateSyntaxError:
    return TemplateSyntaxError(f"front matter: {problem}", line=line, phase="load")
