"""Reading gettext catalogues."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from gettext import c2py
from typing import TYPE_CHECKING

from renderers.cache import Cache
from renderers.errors import TemplateSyntaxError
from renderers.files.reader import Reader
from renderers.locales import babel_locale
from renderers.runtime.language import CONTEXT_SEPARATOR, Catalogue
from renderers.skeleton import well_formed

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

COMPILED_SUFFIX = ".catalogue"
CATALOGUE_SUFFIXES = (".po", ".mo", COMPILED_SUFFIX)
#: A catalogue holds the messages of a whole application, so it may be longer than a template.
_ROOM = 4

_PO_LINE = re.compile(r'(msg\w++(?:\[\d++\])?)?\s*+(".*")\s*+(?:#[^"]*+)?')
#: These change no translation, and Babel refuses them in forms that translators' tools write.
_UNUSED_HEADER = re.compile(r'"(?:[\w-]+-Date|Language|Plural-Forms(?=.*INTEGER)):.*\\n"')


def compiled_name(file: str) -> str:
    return file.rpartition(".")[0] + COMPILED_SUFFIX


def catalogue_content(reader: Reader, file: str) -> str | bytes:
    return reader.data(file) if file.lower().endswith(".mo") else reader.text(file, _ROOM)


def load_catalogue(
    reader: Reader, file: str, locale: str, cache: Cache[Catalogue] | None = None
) -> Catalogue:
    content = catalogue_content(reader, file)
    cache = cache or Cache(0)
    key = (locale, content)
    return cache.get(key) or cache.put(key, _parse(file, content, locale), 4 * len(content))


def _parse(file: str, content: str | bytes, locale: str) -> Catalogue:
    try:
        if not file.endswith(COMPILED_SUFFIX):
            return _usable(read_gettext(content, locale))
        stored = json.loads(content)
        messages = {
            key: tuple(map(well_formed, forms)) for key, forms in stored["messages"].items()
        }
        return Catalogue(messages, stored["plural_rule"])
    except TemplateSyntaxError as error:
        error.file = file
        raise
    except Exception as error:  # Babel lets many kinds out, from struct.error to IndexError.
        # It counts lines from 0, in its message too.
        line = getattr(error, "lineno", None)
        problem = str(error).removesuffix(f" on {line}")
        raise _invalid(problem, file, None if line is None else line + 1) from error


def _invalid(problem: str, file: str | None, line: int | None) -> TemplateSyntaxError:
    return TemplateSyntaxError(
        f"not a valid gettext catalogue: {problem}", file=file, line=line, phase="load"
    )


def _po_lines(content: str) -> Iterator[str]:
    """Each line as Babel needs it: it cuts a character off each end of a text, quote or not."""
    in_header, previous = False, ""
    for number, line in enumerate(map(str.strip, content.split("\n")), 1):
        # Babel takes the previous id of an obsolete entry, which msgmerge writes, for an error.
        if not line or line[0] == "#":
            yield "" if line.startswith("#~|") else line
        elif parts := _PO_LINE.fullmatch(line):
            keyword, text = parts.groups()
            written = f"{keyword} {text}" if keyword else text
            if keyword:
                in_header = keyword == "msgstr" and previous == 'msgid ""'
            previous = written
            yield "" if in_header and _UNUSED_HEADER.fullmatch(written) else written
        else:
            raise _invalid('expected a text in straight quotes, as in msgstr "Hallo"', None, number)


def read_gettext(content: str | bytes, locale: str) -> "Catalog":
    """Every entry, from the text of a `.po` file or the bytes of a `.mo` file."""
    from babel.messages.mofile import read_mo
    from babel.messages.pofile import read_po

    if isinstance(content, bytes):
        return read_mo(io.BytesIO(content))
    # Without a Plural-Forms header, Babel takes the rule from the locale.
    return read_po(_po_lines(content), babel_locale(locale), abort_invalid=True)


def forms_of(texts: str | Sequence[str] | None) -> tuple[str, ...]:
    """A message's `id` or `string`. Babel gives a bare text where there is no plural."""
    return (texts,) if isinstance(texts, str) else tuple(texts or ())


def key_of(message: "Message") -> tuple[str | None, str]:
    """Its context and its singular."""
    context = message.context.decode() if isinstance(message.context, bytes) else message.context
    return context or None, forms_of(message.id)[0]


def _usable(parsed: "Catalog") -> Catalogue:
    c2py(parsed.plural_expr)

    messages = {}
    for message in parsed:
        (context, singular), forms = key_of(message), forms_of(message.string)
        if singular and any(forms) and not message.fuzzy:
            key = context + CONTEXT_SEPARATOR + singular if context else singular
            messages[key] = tuple(map(well_formed, forms))
    return Catalogue(messages, parsed.plural_expr)
