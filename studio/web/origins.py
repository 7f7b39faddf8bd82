"""Where the parts of a preview came from."""

import threading
from collections.abc import Hashable, Iterable
from contextlib import suppress

from renderers import TemplateError
from renderers.cache import Cache
from renderers.inspection import Element, SourceMap
from studio.check import Finding
from studio.web.detached import detached
from studio.web.preview import Preview

_KEPT_MAPS = 8


class Origins:
    """Answers from the source map of a preview, which is made at the first question."""

    def __init__(self) -> None:
        self._maps: Cache[SourceMap] = Cache(_KEPT_MAPS)
        # A map fills itself in as it is asked.
        self._lock = threading.Lock()

    @detached
    def element(self, preview: Preview, revision: str, number: int) -> Element | None:
        """None if the email does not render. `revision` is that of the files."""
        with self._lock, suppress(TemplateError):
            return self._map(preview, revision).element(number)
        return None

    @detached
    def elements(
        self, preview: Preview, revision: str, findings: Iterable[Finding]
    ) -> dict[Finding, list[int]]:
        """The numbers of the elements that each finding's lines wrote."""
        with self._lock, suppress(TemplateError):
            source_map = self._map(preview, revision)
            return {
                finding: [
                    number
                    for line in (finding.line, *finding.other_lines)
                    for number in source_map.elements_at(finding.file, line)
                ]
                for finding in findings
                if finding.file and finding.line and not finding.branch
            }
        return {}

    def _map(self, preview: Preview, revision: str) -> SourceMap:
        if preview.error or not preview.renderer or not preview.sample:
            raise TemplateError("the email does not render")
        name, sample = preview.view.name, preview.sample
        key: Hashable = (name, preview.locale, sample.file, sample.text, revision)
        return self._maps.get(key) or self._maps.put(
            key, preview.renderer.source_map(name, preview.context, preview.locale)
        )
