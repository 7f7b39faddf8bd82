"""Which compiled templates give an email's HTML, text and subject."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from renderers.engines import ENGINES
from renderers.engines.protocol import Source
from renderers.errors import TemplateError, TemplateSyntaxError
from renderers.files.names import FileName, Part, parse_file_name
from renderers.files.variants import SelectedVariant, is_subject
from renderers.locales import language_of
from renderers.pipeline.templates import CompiledFile, EmailTemplates
from renderers.runtime.language import CONTEXT_SEPARATOR, Language

#: These leave it to the file's suffix whether they are HTML.
_BODY_BLOCKS = ("body", "get_body", "get_html_body")
#: The blocks or macros that stand for each part, where one file holds them all.
_BLOCKS: dict[Part, tuple[str, ...]] = {
    "subject": ("subject", "get_subject"),
    "html": ("html", "html_body"),
    "text": ("plain", "text", "text_body", *_BODY_BLOCKS),
}
_ANY_BLOCK = "|".join(name for names in _BLOCKS.values() for name in names)
_NOT_READ = r"<(?P<name>style|script|title|mj-head)\b.*?</(?P=name)|<!--.*?-->|<[^<>]*+>|&#?\w++;"


class Parts(NamedTuple):
    """An email's compiled parts. Each body is followed by the layouts around it."""

    html: list[CompiledFile]
    text: list[CompiledFile]
    subject: CompiledFile | None
    preheader: CompiledFile | None


def load_parts(variant: SelectedVariant, templates: EmailTemplates, layout: str | None) -> Parts:
    """`layout` is the config's, for an HTML part that names none."""
    names = {"html": variant.html, "text": variant.text}
    files = {part: templates.load(name, part == "html") for part, name in names.items() if name}
    body = next(iter(files.values()))
    blocks = _blocks(body, templates)
    subject = blocks.pop("subject", None)
    if len(files) == 1 and blocks:
        files = {
            part: templates.block(body, block, part == "html") for part, block in blocks.items()
        }
    elif blocks:
        files = {part: _own_block(file, part, templates) for part, file in files.items()}
    elif variant.html and not (variant.text or variant.html.email) and _is_text(body.source):
        files = {"text": templates.load(variant.html, html=False)}

    html = templates.with_layouts(files["html"], layout) if "html" in files else []
    text = templates.with_layouts(files["text"], None) if "text" in files else []
    for inner, outer in (*pairwise(html), *pairwise(text)):
        _check_prints_content(outer, inner, templates)

    # A part's own front matter wins over its layout's.
    layouts = [parse_file_name(file.source.file) for file in (*html[1:], *text[1:])]
    bodies = filter(None, (variant.html, variant.text, *layouts)) if html else ()
    return Parts(
        html,
        text,
        _first_line("subject", (*variant.subjects, *layouts), templates)
        or (templates.block(body, subject, html=False) if subject else None),
        _first_line("preheader", bodies, templates),
    )


def is_translated(parts: Parts, templates: EmailTemplates, language: Language) -> bool:
    """False if the email's own words would stay as written, whatever its footer is in."""
    # Messages are written in English, which thus needs no entries.
    if language_of(language.locale) == "en":
        return True
    bodies = [*parts.html[:1], *parts.text[:1]]
    own = filter(None, (*bodies, parts.subject, parts.preheader))
    ids = {
        CONTEXT_SEPARATOR.join(filter(None, (message.context, spelling)))
        for file in own
        for message in templates.outline(file).messages
        for spelling in (message.name, *message.spellings)
    }
    if any(key in catalogue.messages for catalogue in language.catalogues for key in ids):
        return True
    return not any(templates.outline(file).messages or _has_words(file.source) for file in bodies)


def _has_words(source: Source) -> bool:
    entry = ENGINES[source.engine]
    text = re.sub(_NOT_READ, " ", entry.syntax.without_tags(source.text), flags=re.S | re.I)
    return not entry.import_suffixes and re.search(r"[^\W\d_]{2}", text) is not None


def _is_text(source: Source) -> bool:
    return re.search(ENGINES[source.engine].syntax.text_only, source.text, re.S) is not None


def _blocks(file: CompiledFile, templates: EmailTemplates) -> dict[str, str]:
    """The block for each part. Bodies are blocks only if the file, or its base, is nothing else."""
    if not _may_have_blocks(file, templates):
        return {}
    defined: set[str] = set()
    for _ in range(templates.reader.limits.include_depth):
        outline = templates.outline(file)
        defined |= outline.blocks
        parent = next((include.name for include in outline.includes if include.parent), None)
        if parent is None:
            break
        file = templates.parent(parent, file)
    found = _named(outline.only_blocks)
    if len(found) < 2:
        return _named(defined & {"subject"})
    if found.get("text") in _BODY_BLOCKS and "html" not in found and file.source.html:
        found["html"] = found.pop("text")
    return found


def _own_block(file: CompiledFile, part: str, templates: EmailTemplates) -> CompiledFile:
    """Where the HTML and the text each have a file, either may be made of blocks."""
    block = _blocks(file, templates).get(part)
    return templates.block(file, block, part == "html") if block else file


def _may_have_blocks(file: CompiledFile, templates: EmailTemplates) -> bool:
    """Told by sight, which spares most emails being parsed again for their outlines."""
    syntax, names = ENGINES[file.source.engine].syntax, _ANY_BLOCK
    with suppress(TemplateError):  # The render says what is wrong with a parent.
        for _ in range(templates.reader.limits.include_depth):
            if re.search(rf"{syntax.named_block}(?:{names})\b", file.source.text):
                return True
            if not (parent := re.search(syntax.parent, file.source.text)):
                break
            file, names = templates.included(parent[1], file.source), "(?:get_)?subject"
    return False


def _named(blocks: Collection[str]) -> dict[str, str]:
    return {
        part: name for part, names in _BLOCKS.items() for name in reversed(names) if name in blocks
    }


def _first_line(
    key: str, names: Iterable[FileName], templates: EmailTemplates
) -> CompiledFile | None:
    for name in names:
        if is_subject(name):
            return templates.load(name, html=False)
        if line := templates.line_of(name, key):
            return line
    return None


def _check_prints_content(
    layout: CompiledFile, inner: CompiledFile, templates: EmailTemplates
) -> None:
    """A layout made for `extends` has blocks instead, and would leave the message out."""
    source = layout.source
    # Most are known by sight, which spares parsing them for an outline.
    syntax = ENGINES[source.engine].syntax
    tags = (found[0] for found in re.finditer(syntax.tag, source.text, re.S))
    if any(re.search(r"\bcontent\b", tag) and not re.match(syntax.control, tag) for tag in tags):
        return
    outline = templates.outline(layout)
    uses_it = any(variable.path[:1] == ("content",) for variable in outline.variables)
    if not uses_it and not outline.includes and inner.source.text.strip():
        raise TemplateSyntaxError(
            f"the layout {source.file} never prints {{{{ content }}}}, so this file would be "
            "left out. Add that to the layout, or extend the layout if it has blocks",
            file=inner.source.file,
            line=inner.front_matter.lines.get("layout"),
            phase="load",
        )
