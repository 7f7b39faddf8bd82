"""The one pipeline, from a name and a locale to a prepared email that is up to date."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from renderers.cache import Cache
from renderers.config import Config
from renderers.email import RenderedEmail
from renderers.engines.compiler import TemplateCompiler
from renderers.engines.outline import Outline
from renderers.engines.protocol import EngineOptions, Helper, Source
from renderers.errors import TemplateError
from renderers.files.catalogues import Catalogue, Language, load_catalogue
from renderers.files.loaders import Loader
from renderers.files.lookup import email_not_found, find_catalogues, find_variants
from renderers.files.names import parse_file_name
from renderers.files.reader import Listing, Reader
from renderers.files.variants import SelectedVariant, choose
from renderers.finishing.finisher import Finisher
from renderers.formats import FORMAT_HELPERS
from renderers.limits import MIB, Budget
from renderers.locales import normalize
from renderers.pipeline.describe import describe
from renderers.pipeline.prepared import PreparedEmail, SharedServices
from renderers.pipeline.records import Description, Trace
from renderers.pipeline.templates import EmailTemplates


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
    ) -> None:
        self._loader = loader
        self._config = config
        self._helpers = {**FORMAT_HELPERS, **helpers}
        compiler = TemplateCompiler(
            EngineOptions(
                self._helpers, config.limits, config.strict, options.allow_unescaped, options.home
            ),
            options.allow_code,
        )
        self._tools = SharedServices(
            config, compiler, Finisher(), options.inline_css, options.untrusted
        )
        self._emails: Cache[PreparedEmail] = Cache(4096)
        self._listings: Cache[tuple[Hashable, Listing]] = Cache(400_000)
        self._catalogues: Cache[Catalogue] = Cache(64 * MIB)

    def render(self, name: str, context: Mapping[str, Any], locale: str | None) -> RenderedEmail:
        budget = Budget(self._config.limits)
        return self._prepared(name, locale, budget).render(context, budget)

    def trace(self, name: str, context: Mapping[str, Any], locale: str | None) -> Trace:
        budget = Budget(self._config.limits)
        return self._prepared(name, locale, budget).trace(context, budget)

    def describe(self, name: str, locale: str | None) -> Description:
        return describe(name, self._prepared(name, locale), self._helpers, self._config.strict)

    def outline(self, file: str, engine: str) -> Outline:
        text = Reader(self._loader, self._config.limits).text(file)
        return self._tools.compiler.outline(Source(file, text, engine))

    def sample(self, file: str) -> dict[str, Any]:
        """The fixture that is written in a program's source."""
        name = parse_file_name(file, self._config.locales)
        reader = Reader(self._loader, self._config.limits, self._config.locales, self._listings)
        locale = name.locale or self._config.default_locale
        choice = SelectedVariant(locale, locale, False, name, None, (), (locale, None))
        sources = EmailTemplates(reader, self._tools.compiler, choice, self._config.engine)
        try:
            return sources.linker.sample(sources.load(name, html=True).source)
        except TemplateError as error:
            sources.locate(error)
            raise

    def _prepared(
        self, name: str, locale: str | None, budget: Budget | None = None
    ) -> PreparedEmail:
        try:
            email = self._emails.get((name, locale))
        except TypeError:  # It is no name, or no locale, which `_prepare` says in better words.
            email = None
        if email is None or not email.sources.reader.is_current():
            email = self._emails.put((name, locale), self._prepare(name, locale))
            # Programs are compiled to a deadline of their own, which leaves out starting a process.
            if budget and email.sources.linker.programs:
                budget.deadline = Budget(budget.limits).deadline
        return email

    def _prepare(self, name: str, locale: str | None) -> PreparedEmail:
        config = self._config
        requested = normalize(locale) if locale else config.default_locale
        reader = Reader(self._loader, config.limits, config.locales, self._listings)
        variants = find_variants(reader, name)
        catalogues = find_catalogues(reader, config.translations)
        choice = choose(variants, catalogues, requested, config.default_locale)
        if choice is None:
            raise email_not_found(reader, name, variants, (requested, config.default_locale))
        found = [(tag, file) for tag in choice.catalogues for file in catalogues.get(tag, ())]
        loaded = tuple(load_catalogue(reader, file, tag, self._catalogues) for tag, file in found)
        language = Language(choice.locale, choice.formats, loaded)
        sources = EmailTemplates(reader, self._tools.compiler, choice, config.engine)
        try:
            return PreparedEmail(choice, sources, language, self._tools)
        except TemplateError as error:
            sources.locate(error)
            raise
