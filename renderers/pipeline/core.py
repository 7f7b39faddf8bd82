"""The one pipeline, from a name and a locale to a prepared email that is up to date."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from renderers.cache import Cache
from renderers.config import Config
from renderers.email import RenderedEmail
from renderers.engines.compiler import TemplateCompiler
from renderers.engines.outline import Outline
from renderers.engines.protocol import EngineOptions, Helper, Source
from renderers.errors import TemplateError
from renderers.files.catalogues import load_catalogue
from renderers.files.loaders import Loader
from renderers.files.lookup import email_not_found, find_catalogues, find_variants
from renderers.files.names import parse_file_name
from renderers.files.reader import Listing, Reader
from renderers.files.variants import SelectedVariant, choose
from renderers.finishing.finisher import Finisher
from renderers.formats import FORMAT_HELPERS
from renderers.limits import MIB, Budget
from renderers.locales import language_of, normalize
from renderers.markdown.helpers import HELPERS as MARKUP_HELPERS
from renderers.pipeline.application import Application
from renderers.pipeline.describe import describe
from renderers.pipeline.parts import is_translated
from renderers.pipeline.prepared import PreparedEmail, SharedServices
from renderers.pipeline.records import Description
from renderers.pipeline.templates import EmailTemplates
from renderers.runtime.language import Catalogue, Language


@dataclass(frozen=True, slots=True)
class PipelineOptions:
    """The settings that only a program can choose, and not a folder's config."""

    inline_css: bool = True
    allow_unescaped: bool = False
    allow_code: bool = False
    untrusted: bool = False
    #: The template folder, or the folder of the bundle.
    home: str | None = None


class Pipeline:
    """Keeps each email prepared for each locale, and prepares it again when a file changes."""

    def __init__(
        self,
        loader: Loader,
        config: Config,
        helpers: Mapping[str, Helper],
        options: PipelineOptions,
        application: Application | None = None,
    ) -> None:
        self._loader = loader
        self._config = config
        self._helpers = {**FORMAT_HELPERS, **MARKUP_HELPERS, **helpers}
        engine_options = EngineOptions(
            self._helpers,
            config.limits,
            config.strict,
            options.allow_unescaped,
            options.home,
            settings={"jinja": config.jinja},
            environment=application and application.environment,
        )
        compiler = TemplateCompiler(engine_options, options.allow_code, options.untrusted)
        self._services = SharedServices(
            config, compiler, Finisher(), options.inline_css, options.untrusted, application
        )
        self._emails: Cache[PreparedEmail] = Cache(4096)
        self._listings: Cache[tuple[Hashable, Listing]] = Cache(400_000)
        self._catalogues: Cache[Catalogue] = Cache(64 * MIB)

    def render(self, name: str, context: Mapping[str, Any], locale: str | None) -> RenderedEmail:
        budget = Budget(self._config.limits)
        try:
            return self._prepared(name, locale, budget).run(context, budget)[0]
        except TemplateError as error:
            self._locate(error, name, context, locale)
            raise

    def describe(self, name: str, locale: str | None) -> Description:
        return describe(name, self._prepared(name, locale), self._helpers, self._config.strict)

    def outline(self, file: str, engine: str) -> Outline:
        text = self._reader().text(file)
        return self._services.compiler.outline(Source(file, text, engine))

    def sample(self, file: str) -> dict[str, Any]:
        """The fixture that is written in a program's source."""
        name = parse_file_name(file, self._config.locales)
        reader = self._reader()
        locale = name.locale or self._config.default_locale
        variant = SelectedVariant(locale, locale, False, name, None, (), (locale, None))
        templates = EmailTemplates(reader, self._services.compiler, variant, self._config.engine)
        try:
            return templates.linker.sample(templates.load(name, html=True).source)
        except TemplateError as error:
            templates.locate(error)
            raise

    def _locate(
        self, error: TemplateError, name: str, context: Mapping[str, Any], locale: str | None
    ) -> None:
        """Find the line of a fault that a step after the engine saw only in the output."""
        if error.phase == "inline":
            self._prepared(name, locale).assets.locate(error)

    def _prepared(
        self, name: str, locale: str | None, budget: Budget | None = None
    ) -> PreparedEmail:
        try:
            email = self._emails.get((name, locale))
        except TypeError:  # It is no name, or no locale, which `_prepare` says in better words.
            email = None
        if email is None or not email.templates.reader.is_current():
            email = self._emails.put((name, locale), self._prepare(name, locale, self._services))
            # Programs are compiled to a deadline of their own, which leaves out starting a process.
            if budget and email.templates.linker.programs:
                budget.restart()
        return email

    def _prepare(self, name: str, locale: str | None, services: SharedServices) -> PreparedEmail:
        """Select the variant and compile it, afresh."""
        config, reader = self._config, self._reader()
        default = config.default_locale
        requested = normalize(locale) if locale else default
        variants = find_variants(reader, name)
        catalogues = find_catalogues(reader, config.translations)
        always = services.application.locales if services.application else ()

        def in_one_of(translated: Collection[str]) -> PreparedEmail:
            variant = choose(variants, translated, requested, default)
            if variant is None:
                raise email_not_found(reader, name, variants, (requested, default))
            files = [(tag, file) for tag in variant.catalogues for file in catalogues.get(tag, ())]
            loaded = (load_catalogue(reader, file, tag, self._catalogues) for tag, file in files)
            language = Language(variant.locale, variant.formats, tuple(loaded))
            templates = EmailTemplates(
                reader, services.compiler, variant, config.engine, services.rewrite
            )
            try:
                return PreparedEmail(name, variant, templates, language, services)
            except TemplateError as error:
                templates.locate(error)
                raise

        email = in_one_of({*catalogues, *always})
        written = {language_of(tag) for tag in (default, *always, *(t for t, _ in variants if t))}
        is_settled = services.rewrite or language_of(email.variant.locale) in written
        if is_settled or is_translated(email.parts, email.templates, email.language):
            return email
        return in_one_of(())

    def _reader(self) -> Reader:
        return self._config.reader(self._loader, self._listings)
