"""Everything that a page tells about one email, gathered from one render."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from renderers import RenderedEmail, Renderer, TemplateError
from renderers.cache import Cache
from renderers.inspection import Fixture
from renderers.locales import normalize
from studio.web.contexts import SampleText, read_sample
from studio.web.detached import detached
from studio.web.view import View
from studio.web.workspace import Workspace

_KEPT_RENDERS = 128


@dataclass(frozen=True, slots=True)
class LocaleOption:
    """One entry of the locale menu."""

    locale: str
    #: The body that is chosen for it, and then its catalogues. Empty if no body fits.
    files: tuple[str, ...] = ()
    #: Another language stands in.
    fallback: bool = False


@dataclass(frozen=True, slots=True)
class Preview:
    """One render of an email, with the choices that led to it or the error that stopped it."""

    view: View
    locale: str = ""
    locales: list[LocaleOption] = field(default_factory=list)
    fixtures: list[Fixture] = field(default_factory=list)
    sample: SampleText | None = None
    context: dict[str, Any] | None = None
    #: With an error, the last render that worked, if there was one.
    email: RenderedEmail | None = None
    error: TemplateError | None = None
    #: The error is in the text being typed, and not in a file.
    mistyped: bool = False

    @property
    def option(self) -> LocaleOption | None:
        return next((option for option in self.locales if option.locale == self.locale), None)


class Previewer:
    """Makes previews, and keeps each email's last good one to show behind an error."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last_good: Cache[Preview] = Cache(_KEPT_RENDERS)

    def preview(self, view: View, edited: str | None = None) -> Preview:
        """`edited` is the context editor's text, if that differs from the fixture."""
        key = (view.name, view.locale, view.fixture)
        preview = self._attempt(view, edited)
        if preview.error is None:
            return self._last_good.put(key, preview)
        if good := self._last_good.get(key):
            return replace(
                preview,
                email=good.email,
                sample=preview.sample or good.sample,
                locale=preview.locale or good.locale,
                locales=preview.locales or good.locales,
                fixtures=preview.fixtures or good.fixtures,
            )
        return preview

    @detached
    def _attempt(self, view: View, edited: str | None) -> Preview:
        """A preview that holds whatever was learnt before the first error."""
        known = Preview(view)
        try:
            renderer = self._workspace.renderer()
            locale = opening_locale(renderer, view.name, view.locale)
            known = replace(
                known,
                locale=locale,
                locales=_locale_options(renderer, view.name, locale),
                fixtures=renderer.fixtures(view.name),
            )
            sample = read_sample(renderer, view.name, locale, view.fixture)
            known = replace(known, sample=sample, mistyped=edited is not None)
            known = replace(known, context=sample.parse(edited), mistyped=False)
            return replace(known, email=renderer.render(view.name, known.context, locale))
        except TemplateError as error:
            return replace(known, error=error)

    @detached
    def files(self, preview: Preview) -> list[str]:
        """The files that make the email, its body first, as far as an error lets them be known."""
        name, option, sample = preview.view.name, preview.option, preview.sample
        files = [option.files[0] if option and option.files else None]
        with suppress(TemplateError):
            renderer = self._workspace.renderer()
            files += renderer.describe(name, preview.locale).files
            files += renderer.trace(name, preview.context, preview.locale).files
        files.append(sample.fixture.file if sample and sample.fixture else None)
        files.append(preview.error.file if preview.error and not preview.mistyped else None)
        return list(dict.fromkeys(filter(None, files)))


def opening_locale(renderer: Renderer, name: str, wanted: str | None) -> str:
    """The one wanted, or else the default, unless the email is written only in others."""
    if wanted:
        return normalize(wanted)
    written = (locale for locale, variant in renderer.variants(name).items() if variant)
    return next(written, renderer.config.default_locale)


def _locale_options(renderer: Renderer, name: str, requested: str) -> list[LocaleOption]:
    catalogues = renderer.catalogues()
    return [
        LocaleOption(locale, (body.file, *catalogues.get(chosen.locale, ())), chosen.fallback)
        if chosen and (body := chosen.html or chosen.text)
        else LocaleOption(locale)
        for locale, chosen in renderer.variants(name, requested).items()
    ]
