"""Rendering every email, locale and fixture, and pairing each with an earlier version's."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from renderers import MissingVariableError, RenderedEmail, Renderer, TemplateError
from renderers.bundle import BundleError
from renderers.inspection import DEFAULT
from studio.display.document import Display
from studio.display.images import LocalImages
from studio.project.folder import Project
from studio.samples.drafts import draft
from studio.samples.links import SAMPLE_LINKS


@dataclass(frozen=True, slots=True, order=True)
class Case:
    """One email in one locale with one fixture."""

    name: str
    locale: str
    fixture: str


@dataclass(frozen=True, slots=True)
class Version:
    """An email, with the document that shows it and the images that this names."""

    email: RenderedEmail
    document: str
    images: dict[str, bytes]

    def changed_images(self, other: "Version") -> list[str]:
        """Of those that both have, since a bundle has no copy of an uploaded image."""
        return [file for file, data in self.images.items() if other.images.get(file, data) != data]


@dataclass(frozen=True, slots=True)
class Render:
    """What a case gives now and, when there is something to compare with, what it gave before."""

    case: Case
    #: None if it has been removed.
    after: Version | None
    before: Version | None = None
    #: None if it is unchanged, or if nothing is compared.
    change: Literal["changed", "added", "removed"] | None = None
    #: Why there is no `before`, though the email existed.
    problem: str | None = None


def render_all(project: Project, renderer: Renderer) -> list[Render]:
    """Raises `BundleError`, with every error, unless all the cases render."""
    renders = []
    problems: dict[str, None] = {}
    for case in _cases(renderer):
        try:
            renders.append(Render(case, _render(project, renderer, case, renderer)))
        except TemplateError as error:
            has_fixtures = renderer.fixtures(case.name, case.locale)
            source = f"fixture {case.fixture}" if has_fixtures else "which has no fixture"
            problems[f"\n  {error} ({case.name}, {source})"] = None
    if problems:
        raise BundleError(f"nothing was exported, because of these errors:{''.join(problems)}")
    return renders


def compare_all(
    renders: list[Render], renderer: Renderer, project: Project, old: Renderer
) -> list[Render]:
    """`renders` with what `old` gives for each, and then what only `old` has."""
    old_cases = set(_cases(old))
    existed = {(case.name, case.locale) for case in old_cases}
    exists = {(render.case.name, render.case.locale) for render in renders}
    compared = []
    for render in renders:
        case, after = render.case, render.after
        if (case.name, case.locale) not in existed:
            compared.append(Render(case, after, change="added"))
            continue
        # A bundle has no fixtures, and two drafts would differ by more than the templates do.
        has_own = case in old_cases and old.fixtures(case.name, case.locale)
        before, problem = _earlier(project, old, case, [old] if has_own else [renderer, old])
        is_same = (
            before and after and before.email == after.email and not before.changed_images(after)
        )
        compared.append(Render(case, after, before, None if is_same else "changed", problem))
    for case in sorted(case for case in old_cases if (case.name, case.locale) not in exists):
        before, problem = _earlier(project, old, case, [old, renderer])
        compared.append(Render(case, None, before, "removed", problem))
    return compared


def _cases(renderer: Renderer) -> Iterator[Case]:
    for entry in renderer.emails():
        for locale, variant in renderer.variants(entry.name).items():
            fixtures = [each.name for each in renderer.fixtures(entry.name, locale)] or [DEFAULT]
            yield from (Case(entry.name, locale, fixture) for fixture in fixtures if variant)


def _earlier(
    project: Project, old: Renderer, case: Case, sources: list[Renderer]
) -> tuple[Version | None, str | None]:
    """The old email, with the first source's sample that it renders with, or else why not."""
    for source in sources:
        try:
            return _render(project, old, case, source), None
        except TemplateError as error:
            problem = str(error)
    return None, problem


def stored_name(file: str, content: bytes) -> str:
    return f"{sha256(content).hexdigest()[:16]}.{file.rpartition('.')[2]}"


def _render(project: Project, renderer: Renderer, case: Case, source: Renderer) -> Version:
    fixtures = sorted(
        source.fixtures(case.name, case.locale), key=lambda each: each.name != case.fixture
    )
    context = source.read_fixture(fixtures[0]) if fixtures else draft(source, case.name).context
    try:
        email = renderer.render(case.name, context, case.locale)
    except MissingVariableError:  # As in the preview, for the links that only a worker can make.
        email = renderer.render(case.name, {**SAMPLE_LINKS, **context}, case.locale)
    images: dict[str, bytes] = {}

    def address(file: str, data: bytes) -> str:
        images[file] = data
        return stored_name(file, data)

    local = LocalImages(project, renderer.reader(), renderer.config.asset_base_url)
    document = Display(local_images=local, address=address, base=None).document(email)
    return Version(email, document, images)
