"""Gathering a renderer's emails into a bundle."""

from contextlib import suppress

from renderers.bundle.archive import Bundle, is_image
from renderers.bundle.manifest import BundleError, Variant, decode_manifest, encode_manifest
from renderers.engines import ENGINES
from renderers.errors import TemplateError, TemplateLoadError, TemplateNotFoundError
from renderers.files.catalogues import compiled_name, load_catalogue
from renderers.files.reader import Reader
from renderers.inspection.emails import is_excluded
from renderers.pipeline.records import Description, EmailEntry
from renderers.renderer import Renderer


def pack(renderer: Renderer) -> Bundle:
    """Compile every email in every locale. If any fails, the `BundleError` lists them all."""
    if other := renderer.other_engine():
        raise BundleError(f"nothing was exported: {other.message}", file=other.files[0])
    problems: list[TemplateError] = []
    locales = renderer.locales()
    described = {e.name: _describe(renderer, e, locales, problems) for e in renderer.emails()}
    if problems:
        listed = dict.fromkeys(f"\n  {problem}" for problem in problems)
        raise BundleError(f"nothing was exported, because of these errors:{''.join(listed)}")
    if not described:
        raise BundleError("there are no emails to export")

    descriptions = [one for by_locale in described.values() for one in by_locale.values()]
    files = _contents(renderer, descriptions)
    variants = {
        name: {locale: _variant(one) for locale, one in by_locale.items()}
        for name, by_locale in described.items()
    }
    helpers = _helpers(renderer, descriptions, files)
    manifest = encode_manifest(renderer.config, variants, helpers, files)
    return Bundle(decode_manifest(manifest), files)


def _describe(
    renderer: Renderer, email: EmailEntry, locales: list[str], problems: list[TemplateError]
) -> dict[str, Description]:
    described = {}
    for locale in sorted({*locales, *email.locales}):
        try:
            description = renderer.describe(email.name, locale)
        except TemplateError as error:
            # An email may exist in some languages only.
            absent = isinstance(error, TemplateNotFoundError) and error.file is None
            if not absent or locale in email.locales:
                problems.append(error)
        else:
            described[locale] = description
            problems += description.problems
    return described


def _variant(description: Description) -> Variant:
    kept = (file for file in description.files if description.packed.get(file, file) is not None)
    files = (compiled_name(f) if f in description.catalogues else f for f in kept)
    required = tuple(sorted(description.required))
    return Variant(description.engine, description.parts, tuple(sorted(files)), required)


def _contents(renderer: Renderer, descriptions: list[Description]) -> dict[str, bytes]:
    """All that can be included, since a computed name may mean any of it."""
    reader, config = renderer.reader(), renderer.config
    used = {file for one in descriptions for file in one.files if file not in one.catalogues}
    packed = {f: text.encode() for one in descriptions for f, text in one.packed.items() if text}
    used -= {file for one in descriptions for file in one.packed}
    files = {file: _content(reader, file) for file in used} | packed
    for name in reader.walk():
        if name.engine and ENGINES[name.engine].import_suffixes:
            continue  # No name can be computed for a module, and those in use are compiled in.
        if name.may_be_notes and not name.is_partial:
            continue
        is_kept = name.suffixes and not is_excluded(name.file, config.exclude)
        if name.file not in used and (is_kept or name.file in config.aliases.values()):
            try:
                files[name.file] = _content(reader, name.file)
            except TemplateLoadError:
                raise
            except TemplateError:
                continue  # No email is known to read it, and none could from the folder either.
    for locale, catalogues in renderer.catalogues().items():
        for file in catalogues:
            files[compiled_name(file)] = load_catalogue(reader, file, locale).compiled().encode()
    return files


def _content(reader: Reader, file: str) -> bytes:
    return reader.data(file) if is_image(file) else reader.text(file).encode()


def _helpers(
    renderer: Renderer, descriptions: list[Description], files: dict[str, bytes]
) -> set[str]:
    outlines = [outline for one in descriptions for outline in one.outlines.values()]
    computed = {
        one.engine
        for one in descriptions
        if any(i.name is None for outline in one.outlines.values() for i in outline.includes)
    }
    for engine in computed:
        for file in files:
            with suppress(TemplateError):
                outlines.append(renderer.outline(file, engine))
    mentioned = {helper.name for outline in outlines for helper in outline.helpers}
    used = {variable.path[0] for one in outlines for variable in one.variables if variable.path}
    values = {name for name, helper in renderer.helpers.items() if not callable(helper)}
    return mentioned.intersection(renderer.helpers) | used & values
