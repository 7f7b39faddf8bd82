"""The pipeline, with the source map. `Renderer` uses it, so that every error has its line."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from renderers.errors import TemplateError
from renderers.limits import Budget
from renderers.pipeline.core import Pipeline
from renderers.pipeline.records import Trace

# Imported when they are used, since a render that succeeds needs neither.
if TYPE_CHECKING:
    from renderers.tracing.rerun import Rerun
    from renderers.tracing.source_map import SourceMap


class TracingPipeline(Pipeline):
    """Can run an email again with marks in its templates, to tell what wrote each part."""

    def trace(self, name: str, context: Mapping[str, Any], locale: str | None) -> Trace:
        return self.source_map(name, context, locale).trace

    def source_map(self, name: str, context: Mapping[str, Any], locale: str | None) -> "SourceMap":
        from renderers.tracing.source_map import SourceMap

        budget = Budget(self._config.limits)
        try:
            trace, skeleton = self._prepared(name, locale, budget).trace(context, budget)
        except TemplateError as error:
            self._locate(error, name, context, locale)
            raise
        return SourceMap(trace, skeleton, partial(self._reruns, name, context, locale))

    def _locate(
        self, error: TemplateError, name: str, context: Mapping[str, Any], locale: str | None
    ) -> None:
        # A value that is refused inside a macro or a captured block has only that block's line.
        is_vague = error.phase == "escape" or not error.line
        if error.snippet and is_vague and getattr(error, "limit", "") != "timeout":
            from renderers.tracing.blame import responsible_call
            from renderers.tracing.source_map import locate

            read = self._reader().text
            if at := locate(error, partial(self._reruns, name, context, locale)):
                if error.phase == "escape" and (call := responsible_call(at, read)) is not at:
                    error.message += f" (printed at {at.file}:{at.line})"
                    at = call
                error.file, error.line, error.column = at.file, at.line, at.column
        super()._locate(error, name, context, locale)

    def _reruns(
        self, name: str, context: Mapping[str, Any], locale: str | None
    ) -> "Iterator[Rerun]":
        from renderers.tracing.rerun import Rerun

        for cautious in (False, True):
            rerun = Rerun(self._services.finisher, cautious)
            with rerun:
                # Marks would read as words, so the language is settled on the real email.
                language = self._prepared(name, locale).language.formats
                services = replace(self._services, finisher=rerun, rewrite=rerun.mark)
                rerun.render(
                    self._prepare(name, language, services), context, Budget(self._config.limits)
                )
            yield rerun
