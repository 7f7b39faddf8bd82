"""Which files make up an email in a locale. Pure decisions over names."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from renderers.errors import TemplateSyntaxError
from renderers.files.names import FileName, Part
from renderers.files.pairing import PART_WORDS
from renderers.locales import fallbacks, language_of, siblings

#: An email's files, by locale and part.
Variants = Mapping[tuple[str | None, Part], FileName]

_BODY_STEMS = ("body", "content", "index")


@dataclass(frozen=True, slots=True)
class SelectedVariant:
    """The files that make up an email in one locale."""

    locale: str
    #: The locale for numbers and dates, which keeps the region that was asked for.
    formats: str
    #: The language that was asked for is not the one that was found.
    fallback: bool
    html: FileName | None
    text: FileName | None
    #: Where to look for a subject, in order: bodies for their front matter, and subject files.
    subjects: tuple[FileName, ...]
    #: The locales in which includes and catalogues are looked for. None is "no locale".
    order: tuple[str | None, ...]

    @property
    def catalogues(self) -> list[str]:
        """The locales whose catalogues apply, in order.

        Messages are written in English, so its catalogue is mostly empty and must not fall back.
        """
        english = language_of(self.locale) == "en"
        return [tag for tag in self.order if tag and (not english or language_of(tag) == "en")]


def part_in_own_folder(name: FileName) -> Part | None:
    """The part that a file such as `reset/body.html` is of the email `reset`."""
    stem = name.stem.lower()
    if not name.is_template or "/" not in name.file:
        return None
    if stem in _BODY_STEMS:
        return name.part
    # `html.hbs` and `text.hbs`, but not a component such as `text.html`.
    return PART_WORDS.get(stem) if stem == "subject" or name.suffixes == {name.engine} else None


def is_subject(name: FileName) -> bool:
    return "subject" in (name.part, part_in_own_folder(name))


def collect_variants(beside: Iterable[FileName], inside: Iterable[FileName]) -> Variants:
    """From the files that bear an email's name, and those in the folder that does."""
    parts = [(name, name.part) for name in beside if name.is_template]
    parts += [(name, part) for name in inside if (part := part_in_own_folder(name))]
    variants: dict[tuple[str | None, Part], FileName] = {}
    for name, part in sorted(parts, key=lambda pair: pair[0].may_be_notes):
        first = variants.setdefault((name.locale, part), name)
        if first is not name and first.may_be_notes == name.may_be_notes:
            raise TemplateSyntaxError(
                f"{first.file} and {name.file} are both the {part} part of one email. "
                "Remove or rename one",
                file=name.file,
                phase="load",
            )
    return variants


def choose(
    variants: Variants, translated: Collection[str], requested: str, default: str
) -> SelectedVariant | None:
    """`translated` are the locales that have a catalogue. None if no body fits."""

    def first(part: Part, tags: Iterable[str | None]) -> FileName | None:
        return next((variants[tag, part] for tag in tags if (tag, part) in variants), None)

    def has_body(tag: str | None) -> bool:
        return (tag, "html") in variants or (tag, "text") in variants

    wanted, usual = fallbacks(requested), (*fallbacks(default), None)
    language = language_of(requested)
    # The default language has the files with no locale, which no other region's may displace.
    if language != language_of(default):
        wanted += siblings(requested, {*translated, *(tag for tag, _ in variants if tag)})[:1]
    elif (principal := f"{language}-{language.upper()}") in translated:
        wanted += (principal,)
    found = next((tag for tag in wanted if has_body(tag) or tag in translated), None)
    locale = found or default
    own = tuple(tag for tag in wanted if tag in (found, *fallbacks(requested))) if found else ()
    order = tuple(dict.fromkeys((*own, *usual)))
    # A file with no locale is in the default language, so it cannot join another's variant.
    foreign = language_of(locale) != language_of(default) and any(map(has_body, own))
    html, text = (first(part, own if foreign else order) for part in ("html", "text"))
    if not html and not text:
        return None
    parts: tuple[Part, ...] = ("html", "text", "subject")
    subjects = tuple(variants[t, p] for t in order for p in parts if (t, p) in variants)
    fallback = language_of(locale) != language
    return SelectedVariant(
        locale, locale if fallback else requested, fallback, html, text, subjects, order
    )
