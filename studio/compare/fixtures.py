"""Offering a real render as a fixture."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from renderers import Renderer, TemplateError
from renderers.inspection import new_fixture_stem
from studio.compare.differences import differences, parts_of
from studio.compare.reads import Reads
from studio.compare.snapshot import Snapshot, prune
from studio.samples.drafts import as_yaml, is_draft

_HEADING = "# Saved by `mailstudio compare`, with the data of a real run.\n"


def path_of(renderer: Renderer, file: str) -> Path:
    """Where a file is, or where it would be written."""
    loader: Any = renderer.loader
    path = loader.path(file) if hasattr(loader, "path") else Path(getattr(loader, "root", ""), file)
    return Path(path).absolute()


class FixtureMaker:
    """Offers a fixture of one email for each render that shows a branch which no other has."""

    def __init__(self, renderer: Renderer, email: str) -> None:
        self._renderer, self._email = renderer, email
        #: The output and the reads of each part that was rendered since the email was last whole.
        self._parts: dict[str, tuple[str, Reads]] = {}
        self._shown: set[str] = set()
        #: The files that may be replaced, with their content, and the labels of those that may not.
        self._drafts: dict[str, str] = {}
        self._taken: list[str] = []
        for fixture in renderer.fixtures(email):
            is_made_up = is_draft(renderer, email, fixture)
            if is_made_up and not fixture.is_embedded:
                path = path_of(renderer, fixture.file)
                self._drafts[str(path)] = path.read_text("utf-8")
            else:
                self._taken.append(fixture.name)
            if not is_made_up:
                with suppress(TemplateError):
                    self._shown |= self._branches(renderer.read_fixture(fixture), None)[0]

    def after(self, kind: str, output: str, reads: Reads, locale: str | None) -> dict[str, Any]:
        """The offer, if there is one. With no "text", it says that none is needed."""
        # If a body comes twice, the application does not render the other parts.
        is_repeat = kind in self._parts and kind != "subject"
        self._parts[kind] = output, reads
        description = self._renderer.describe(self._email, locale)
        if len(self._parts) < len({*description.parts.values()}) and not is_repeat:
            return {}
        parts, self._parts = self._parts, {}
        context = Snapshot([reads for _, reads in parts.values()]).context()
        shown, tested = self._branches(context, locale)
        if shown <= self._shown:
            return {"email": self._email}
        # This request has variables, such as `user`, which must not make up for the fixture's.
        masks = dict.fromkeys(context.keys() - self._renderer.helpers.keys())

        def gives_the_same(given: dict[str, Any]) -> bool:
            with suppress(TemplateError):
                again = parts_of(self._renderer.trace(self._email, given, locale))
                return not any(differences(kind, parts[kind][0], again[kind]) for kind in parts)
            return False

        if not gives_the_same(context):
            return {}
        # A loop's own variable is no part of a fixture.
        tested -= context.keys() - {use.path[0] for _, use in description.context_uses()}
        prune([context], lambda: all(map(gives_the_same, (context, masks | context))), tested)
        new, self._shown = shown - self._shown, self._shown | shown
        stem = new_fixture_stem(self._renderer.reader(), self._email)
        return {
            "email": self._email,
            "text": _HEADING + as_yaml(context),
            "branches": sorted(new),
            "path": str(path_of(self._renderer, f"{stem}.yaml")),
            "drafts": self._drafts,
            "taken": self._taken,
        }

    def _branches(self, context: Any, locale: str | None) -> tuple[set[str], set[str]]:
        """How each condition came out, and the words of them all."""
        coverage = self._renderer.source_map(self._email, context, locale).coverage
        reached, shown = (coverage.reached, coverage.shown) if coverage else ((), ())
        outcomes = {f"{one.file}:{one.line}:{one.column}:{one in shown}" for one in reached}
        words = {word for one in reached for word in re.findall(r"\.?\w+", one.condition)}
        return {"rendered", *outcomes}, words
