"""Emails that some recipients would get in the wrong language, or without some of their content."""

import re
from collections.abc import Iterator

from renderers.inspection import ENGINES, Mention
from renderers.locales import direction, language_of
from renderers.location import Location
from studio.check.reading.markup import Tag
from studio.check.rules.rule import Fault, listed, rule, shortened
from studio.check.scopes import Email, Variant, View
from studio.samples.contexts import Path, dotted

#: Markup, and a label such as [Acme] before a subject.
_NOT_PROSE = re.compile(
    r"<((?:mj-)?style)\b.*?(?:</\1|\Z)|<[^<>]*+>|&\w++;|\[[^\[\]]*+\]|https?://\S*+", re.S | re.I
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_RTL_STYLE = re.compile(r"direction\s*+:\s*+rtl", re.I)


@rule("missing-locale", "warning", Email, "Add a variant, or translate it through a catalogue.")
def missing_locale(email: Email) -> Iterator[Fault]:
    for locale in email.absent:
        yield Fault(f"{email.name} has no {locale} variant or fallback, so sending it fails")
    untranslated = [
        locale
        for locale, variant in email.variants.items()
        if (locale in email.configured or variant.catalogues) and not _is_translated(variant)
    ]
    if untranslated:
        yield Fault(
            f"{email.name} has no variant or translation for {listed(untranslated, 8)}, "
            f"so it goes out in {email.default_locale}",
            Location(email.variants[untranslated[0]].body),
        )


@rule("untranslated-subject", "warning", Email, "Translate it, in the variant or the catalogue.")
def untranslated_subject(email: Email) -> Iterator[Fault]:
    original = email.variants.get(email.default_locale)
    for locale, variant in email.variants.items():
        if not original or not variant.is_foreign or variant.is_opaque:
            continue
        source = variant.subject_source
        if source != original.subject_source or not _is_translated(variant):
            continue
        if messages := _subject_messages(variant):
            untranslated = any(_lacks(variant, message) for message in messages)
        else:
            # One word that a translator has left as it is, such as Newsletter, may well be right.
            is_copy = variant.is_in_its_language(variant.subject_spot.file or "")
            untranslated = _count_words(variant, source) > is_copy and "locale" not in source
        if untranslated:
            message = f"the {locale} email has the {email.default_locale} subject"
            yield Fault(message, variant.subject_spot)


@rule("missing-translation", "warning", Variant, "Add it to the catalogue.", per_file=True)
def missing_translation(variant: Variant) -> Iterator[Fault]:
    if not variant.is_foreign or not _is_translated(variant):
        return
    locale = variant.description.locale
    in_subject = _subject_messages(variant)
    for file, outline in variant.description.outlines.items():
        lacking = [m for m in outline.messages if _lacks(variant, m) and m not in in_subject]
        if lacking and not variant.is_in_its_language(file):
            texts = dict.fromkeys(repr(shortened(m.name, 40)) for m in lacking)
            for each in lacking:
                message = f"there is no {locale} translation of {listed(texts, 3)}"
                yield Fault(message, Location(file, each.line), key=locale)


@rule("variant-variables", "warning", Email, "Bring the two files in line.")
def variant_variables(email: Email) -> Iterator[Fault]:
    original = email.variants.get(email.default_locale)
    for variant in email.variants.values():
        if not original or original.is_opaque or variant.is_opaque:
            continue
        for part in ("html", "text"):
            theirs, ours = (v.description.parts.get(part) for v in (original, variant))
            if not theirs or not ours:
                continue
            expected, used = _variables(original, part), _variables(variant, part)
            if lost := _beyond(expected, used):
                names = listed(map(dotted, lost))
                message = f"the {variant.description.locale} email does not use {names}"
                yield Fault(f"{message}, which {theirs} does", Location(ours))
            if added := _beyond(used, expected):
                message = (
                    f"the {variant.description.locale} email uses {listed(map(dotted, added))}"
                )
                yield Fault(f"{message}, which {theirs} does not", used[added[0]])


@rule("missing-lang", "warning", View, 'Put lang="{{ locale }}" on the <html> or <mjml> tag.')
def missing_lang(view: View) -> Iterator[Fault]:
    if view.trace.email.html is None:
        return
    tagged = next((t for t in _outermost(view) if t.attributes.get("lang", "und").strip()
                   not in ("", "und")), None)  # fmt: skip
    if tagged is None:
        yield Fault("the HTML has no lang, which screen readers go by", _spot_of_root(view))
    elif not view.drafted and view.variant.is_foreign and _is_translated(view.variant):
        said, locale = tagged.attributes["lang"], view.trace.email.locale
        if language_of(said.lower().replace("_", "-")) != language_of(locale):
            yield Fault(f'the {locale} email says lang="{said}"', view.spot_of(tagged), key="")


@rule("missing-dir", "warning", View, 'Put dir="{{ dir }}" on the <html> or <mjml> tag.')
def missing_dir(view: View) -> Iterator[Fault]:
    email = view.trace.email
    if email.html is None or direction(email.locale) == "ltr" or not _is_translated(view.variant):
        return
    directions = {tag.attributes.get("dir", "").lower() for tag in view.markup.elements}
    is_auto = any(tag.attributes.get("dir") == "auto" for tag in _outermost(view))
    if "rtl" not in directions and not is_auto and not _RTL_STYLE.search(email.html):
        message = f'{email.locale} is written right to left, but the HTML has no dir="rtl"'
        yield Fault(message, _spot_of_root(view), key="")


def _is_translated(variant: Variant) -> bool:
    """A catalogue makes a language the effective one even for an email that never looks in it."""
    description = variant.description
    if not variant.is_foreign:
        return True
    if description.fallback:
        return False
    if any(v.path == ("locale",) and not v.printed for v in variant.body_outline.variables):
        return True
    if variant.is_opaque or variant.is_in_its_language(variant.body):
        return True
    body = variant.source(variant.body).lines[description.front_matter.body_line - 1 :]
    has_messages = any(
        message.line >= description.front_matter.body_line
        for message in variant.body_outline.messages
    )
    return has_messages or not _count_words(variant, "\n".join(body))


def _count_words(variant: Variant, source: str) -> int:
    text = ENGINES[variant.description.engine].syntax.without_tags(source)
    return len(_WORD.findall(_NOT_PROSE.sub(" ", text)))


def _lacks(variant: Variant, message: Mention) -> bool:
    ids = (message.name, *message.spellings)
    return all(each.entries.keys().isdisjoint(ids) for each in variant.catalogues)


def _subject_messages(variant: Variant) -> list[Mention]:
    file, line = variant.subject_spot.file, variant.subject_spot.line
    outline = variant.description.outlines.get(file or "")
    return [m for m in outline.messages if line in (None, m.line)] if outline else []


def _variables(variant: Variant, part: str) -> dict[Path, Location]:
    """Those of the HTML or the text part. The subject's words are a translator's choice."""
    if part == "html":
        uses = variant.html_variables
    else:
        uses = [
            (Location(file, variable.line), variable)
            for file, outline in variant.description.outlines.items()
            if variant.name_of(file).part == "text" and Location(file) != variant.subject_spot
            for variable in outline.variables
            if Location(file, variable.line) != variant.subject_spot
        ]
    return {v.path: spot for spot, v in reversed(uses) if v.path[0] not in ("locale", "dir")}


def _beyond(these: dict[Path, Location], those: dict[Path, Location]) -> list[Path]:
    """The paths of `these` that `those` neither use nor look into."""
    known = {path[:end] for path in those for end in range(1, len(path) + 1)}
    return sorted(path for path in these if path not in known)


def _outermost(view: View) -> list[Tag]:
    """The roots, and the first wrapper, where clients that drop the roots still see a setting."""
    wrapper = next(view.markup.named("div", "table", "center", "main", "article", "p"), None)
    return [*view.markup.named("html", "mjml", "body"), *filter(None, [wrapper])]


def _spot_of_root(view: View) -> Location:
    return next(map(view.spot_of, view.markup.named("html", "mjml")), Location())
