"""Everything that a page tells about one email, gathered from one render."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field, replace
from typing import Any, ParamSpec, TypeVar

from renderers import RenderedEmail, Renderer, TemplateError, TemplateNotFoundError
from renderers.cache import Cache
from renderers.inspection import DEFAULT, Fixture, folder_of, parse_file_name
from renderers.locales import language_of, normalize
from studio.clients import MENU
from studio.display.document import Display
from studio.display.images import LocalImages
from studio.samples import previews
from studio.samples.stand_ins import StandIn
from studio.web.preview.fixtures import DRAFT, ActionError, Edit, SampleText, file_of, read_sample
from studio.web.reloading.workspace import Workspace
from studio.web.view import View

_KEPT_RENDERS = 128

P = ParamSpec("P")
T = TypeVar("T")


def detached(function: Callable[P, T]) -> Callable[P, T]:
    """Run outside the studio's Flask request, which a helper's `url_for` must not find."""
    return lambda *arguments, **keywords: Context().run(function, *arguments, **keywords)


@dataclass(frozen=True, slots=True)
class LocaleOption:
    """One entry of the locale menu."""

    locale: str
    #: The body that is chosen for it, and then its catalogues. Empty if no body fits.
    files: tuple[str, ...] = ()
    #: Another language stands in.
    fallback: bool = False


@dataclass(frozen=True, slots=True)
class SampleOption:
    """One entry of the fixture menu."""

    name: str
    #: As `SampleText.file`.
    file: str
    place: str
    is_edited: bool


@dataclass(slots=True)
class Preview:
    """One render of an email, with the choices that led to it or the error that stopped it."""

    view: View
    edits: Sequence[Edit] = ()
    locale: str = ""
    locales: list[LocaleOption] = field(default_factory=list)
    fixtures: list[Fixture] = field(default_factory=list)
    sample: SampleText | None = None
    #: With the stand-ins in it.
    context: Mapping[str, Any] | None = None
    stand_ins: Sequence[StandIn] = ()
    #: The one that made `email`.
    renderer: Renderer | None = None
    #: With an error, the last render that worked, if there was one.
    email: RenderedEmail | None = None
    error: TemplateError | None = None
    #: The error is in the text being typed, and not in a file.
    mistyped: bool = False

    def current_email(self) -> RenderedEmail:
        """The email as the files are now. The last good render is never sent or saved."""
        if self.error or self.email is None:
            raise ActionError(f"The email does not render. {self.error}")
        return self.email

    def display(self, images: LocalImages) -> Display:
        client = next(iter(self.view.clients), None)
        return Display(self.view.scheme, self.view.images, images, client=client)

    @property
    def file_stem(self) -> str:
        """For a saved file's name: the email, with its locale and fixture if they were chosen."""
        view, sample = self.view, self.sample
        fixture = sample.name if view.fixture and sample and sample.name != DEFAULT else ""
        parts = (view.name, view.locale and self.locale, fixture.replace("/", "-"))
        return ".".join(filter(None, parts))

    @property
    def is_missing(self) -> bool:
        """There is no email of this name."""
        return isinstance(self.error, TemplateNotFoundError) and self.error.file is None

    @property
    def option(self) -> LocaleOption | None:
        return next((option for option in self.locales if option.locale == self.locale), None)

    @property
    def sample_options(self) -> list[SampleOption]:
        """The fixtures or else the draft, and then the edits whose fixture has gone."""
        known = {file_of(fixture): (fixture.name, fixture.file) for fixture in self.fixtures}
        if (sample := self.sample) and not sample.fixture and not sample.is_gone:
            known[sample.file] = DRAFT, "made from the template's variables"
        edited = {edit.file: (edit.name, "not on disk") for edit in self.edits}
        return [
            SampleOption(name, file, place, file in edited)
            for file, (name, place) in (known | edited | known).items()
        ]

    @property
    def is_fallback(self) -> bool:
        """The email is in another language than the one that was asked for."""
        if self.error or not self.email:
            return bool(self.option and self.option.fallback)
        return language_of(self.email.locale) != language_of(
            normalize(self.view.locale or self.locale)
        )


class Previews:
    """Makes previews, and keeps each email's last good one to show behind an error."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last_good: Cache[Preview] = Cache(_KEPT_RENDERS)

    def preview(self, view: View, edits: Sequence[Edit] = ()) -> Preview:
        preview = self._attempt(view, edits)
        key = (view.name, view.locale)
        if preview.error is None:
            self._last_good.put(key, replace(preview, renderer=None, context=None))
            return preview
        good = self._last_good.get(key)
        # Under another fixture's name, the last good render would mislead.
        if good and good.sample and (preview.sample or good.sample).file == good.sample.file:
            return replace(
                preview,
                email=good.email,
                sample=preview.sample or good.sample,
                locale=preview.locale or good.locale,
                locales=preview.locales or good.locales,
                fixtures=preview.fixtures or good.fixtures,
            )
        return preview

    def side_by_side(self, preview: Preview) -> list[Preview]:
        """One preview, or one for each client or locale. A locale has its own draft or error."""
        if preview.view.compare == "clients":
            alone = (replace(preview.view, compare=None, client=each.name) for each in MENU)
            return [replace(preview, view=view) for view in alone]
        if preview.view.compare != "locales":
            return [preview]
        views = (
            replace(preview.view, locale=each.locale) for each in preview.locales if each.files
        )
        return [self._attempt(view, preview.edits) for view in views]

    @detached
    def _attempt(self, view: View, edits: Sequence[Edit]) -> Preview:
        """A preview that holds whatever was learnt before the first error."""
        known = Preview(view, edits)
        try:
            renderer = self._workspace.renderer()
            known.locale = _opening_locale(renderer, view.name, view.locale)
            known.locales = _locale_options(renderer, view.name, known.locale)
            known.fixtures = renderer.fixtures(view.name, view.locale)
            known.sample = read_sample(renderer, view, edits)
            known.context = known.sample.parse()
            shown = previews.preview(renderer, view.name, known.context, known.locale)
            known.email, known.stand_ins = shown.email, shown.stand_ins
            known.renderer, known.context = shown.renderer, shown.context
        except TemplateError as error:
            known.error = error
            known.mistyped = bool(known.sample and known.sample.edit) and known.context is None
        return known

    @detached
    def files(self, preview: Preview) -> list[str]:
        """The files that make the email, its body first, as far as an error lets them be known."""
        name, option, sample = preview.view.name, preview.option, preview.sample
        files = [option.files[0] if option and option.files else None]
        with suppress(TemplateError):
            renderer = preview.renderer or self._workspace.renderer()
            files += renderer.describe(name, preview.locale).files
            files += renderer.trace(name, preview.context, preview.locale).files
        files.append(sample.fixture.file if sample and sample.fixture else None)
        files.append(preview.error.file if preview.error and not preview.mistyped else None)
        return list(dict.fromkeys(map(self._workspace.local_name, filter(None, files))))


def counterpart(renderer: Renderer, name: str, file: str, locale: str) -> str | None:
    """The file that does in `locale` what `file` does: itself, a translation, or else None."""

    def role(file: str) -> object:
        if any(file in files for files in renderer.catalogues().values()):
            return "catalogue"
        parsed = parse_file_name(file)
        return (folder_of(file), parsed.stem, parsed.part) if parsed.is_template else file

    with suppress(TemplateError):
        files = [*renderer.describe(name, locale).files, *renderer.catalogues().get(locale, ())]
        alike = [each for each in files if role(each) == role(file)]
        translated = (each for each in alike if parse_file_name(each).locale)
        is_shared = file in alike or role(file) == file
        return next(translated, file if is_shared else next(iter(alike), None))
    return None


def _opening_locale(renderer: Renderer, name: str, wanted: str | None) -> str:
    """The one wanted, or else the default, unless the email is written only in others."""
    first = normalize(wanted) if wanted else renderer.config.default_locale
    variants = renderer.variants(name, first)
    return next((locale for locale in (first, *variants) if variants[locale]), first)


def _locale_options(renderer: Renderer, name: str, requested: str) -> list[LocaleOption]:
    catalogues = renderer.catalogues()
    return [
        LocaleOption(locale, (body.file, *catalogues.get(chosen.locale, ())), chosen.fallback)
        if chosen and (body := chosen.html or chosen.text)
        else LocaleOption(locale)
        for locale, chosen in renderer.variants(name, requested).items()
    ]
