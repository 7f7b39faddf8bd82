"""Locale tags: one spelling for each, the order of fallback, and writing direction."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from renderers.errors import TemplateRenderError

if TYPE_CHECKING:
    from babel import Locale

_TAG = re.compile(r"[a-z]{2,8}(-[a-z0-9]{1,8}){0,5}")
_PLAIN_TAG = re.compile(r"([a-z]{2,3})(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?")

_ISO_639_1 = """
    aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de
    dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia
    id ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo
    lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl
    ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk
    tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
_LANGUAGES = frozenset(_ISO_639_1.split())

#: The script that a tag implies, for the languages that are written in several.
_LIKELY_SCRIPTS = {
    "zh": "Hans", "zh-TW": "Hant", "zh-HK": "Hant", "zh-MO": "Hant",
    "sr": "Cyrl", "sr-ME": "Latn",
    "az": "Latn", "az-IR": "Arab",
    "pa": "Guru", "pa-PK": "Arab",
    "uz": "Latn", "uz-AF": "Arab",
}  # fmt: skip
#: Files are more often named for these regions than for the scripts.
_USUAL_REGIONS = {"zh-Hant": "zh-TW", "zh-Hans": "zh-CN"}

#: How POSIX and gettext name a script: `sr_RS@latin`.
_MODIFIERS = {"latin": "latn", "cyrillic": "cyrl"}

_RTL_LANGUAGES = {"ar", "ckb", "dv", "fa", "he", "ks", "ps", "sd", "ug", "ur", "yi"}
_RTL_SCRIPTS = {"Adlm", "Arab", "Hebr", "Nkoo", "Syrc", "Thaa"}


def normalize(locale: str) -> str:
    """`pt_br` and `pt_BR.UTF-8` are both `pt-BR`."""
    tag = _spelled(str(locale).strip())
    if not _TAG.fullmatch(tag):
        raise TemplateRenderError(f"{locale!r:.60} is not a locale, such as de or pt-BR")
    language, *rest = tag.split("-")
    cased = (s.title() if len(s) == 4 else s.upper() if len(s) == 2 else s for s in rest)
    return "-".join((language, *cased))


def as_locale(segment: str, listed: tuple[str, ...]) -> str | None:
    """The locale that a segment of a file's name stands for, if it is one."""
    tag = segment.replace("_", "-").lower()
    if tag.partition("@")[2] in _MODIFIERS:
        tag = _spelled(tag)
    plain = _PLAIN_TAG.fullmatch(tag)
    if (plain and plain[1] in _LANGUAGES) or any(tag == known.lower() for known in listed):
        return normalize(tag)
    return None


def catalogue_locale(segment: str, listed: tuple[str, ...]) -> str | None:
    """Catalogues are named for nothing but locales, so `fil` counts without being listed."""
    plain = _PLAIN_TAG.fullmatch(segment.replace("_", "-").lower())
    return normalize(segment) if plain else as_locale(segment, listed)


def _spelled(locale: str) -> str:
    """In lower case with hyphens, without an encoding, and with a script in its usual place."""
    name, _, modifier = locale.replace("_", "-").lower().partition("@")
    language, *rest = name.partition(".")[0].split("-")
    script = [_MODIFIERS[modifier]] if modifier in _MODIFIERS else []
    return "-".join((language, *script, *rest))


def language_of(locale: str) -> str:
    return locale.partition("-")[0]


def _script_and_region(locale: str) -> tuple[str | None, str | None]:
    # A single letter starts an extension, as in `ar-u-nu-latn`, which holds neither.
    language, *rest = re.split("-.-", locale)[0].split("-")
    region = next((s for s in rest if len(s) == 2 or s.isdigit()), None)
    likely = _LIKELY_SCRIPTS.get(f"{language}-{region}") or _LIKELY_SCRIPTS.get(language)
    return next((s for s in rest if len(s) == 4), likely), region


def fallbacks(locale: str) -> tuple[str, ...]:
    """The tags to try for a normalised locale, within its language, the closest first."""
    language = language_of(locale)
    script, region = _script_and_region(locale)
    tags = [locale]
    if script and region:
        tags.append(f"{language}-{script}-{region}")
    if region and _script_and_region(f"{language}-{region}")[0] in (script, None):
        tags.append(f"{language}-{region}")
    if script:
        written = f"{language}-{script}"
        tags += [written, _USUAL_REGIONS.get(written, written)]
    return tuple(dict.fromkeys((*tags, language)))


def siblings(locale: str, tags: Iterable[str]) -> tuple[str, ...]:
    """Those of `tags` in the same language and script. For `de`, `de-DE` comes before `de-AT`."""
    language, script = language_of(locale), _script_and_region(locale)[0]
    alike = (t for t in tags if language_of(t) == language and _script_and_region(t)[0] == script)
    return tuple(sorted(alike, key=lambda tag: (tag != f"{language}-{language.upper()}", tag)))


def direction(locale: str) -> str:
    script = _script_and_region(locale)[0]
    rtl = script in _RTL_SCRIPTS if script else language_of(locale) in _RTL_LANGUAGES
    return "rtl" if rtl else "ltr"


@lru_cache(maxsize=256)
def babel_locale(locale: str) -> "Locale":
    """Babel's data for the closest locale that it knows."""
    from babel import Locale, UnknownLocaleError

    for tag in fallbacks(normalize(locale)):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(tag, sep="-")
    return Locale("en")
