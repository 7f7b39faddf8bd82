"""The review page: index.html, and the documents that its frames show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PurePosixPath

from jinja2 import Environment, FileSystemLoader

from renderers import Renderer
from studio.check import Checker, Finding
from studio.display.document import with_head
from studio.resources import STATIC
from studio.review.differences import changed_parts, mark_documents
from studio.review.renders import Render, stored_name
from studio.web.preview.highlighting import with_code
from studio.web.view import DESKTOP, PHONE

#: A render has up to four frames, and Chrome leaves all after a page's thousandth blank.
_RENDERS_PER_PAGE = 200
FOLDER = "_review"
# The policy holds when a document is opened by itself, outside its sandboxed frame.
_HEAD = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""


@dataclass(frozen=True, slots=True)
class Section:
    """One email's part of the page."""

    name: str
    #: Those that changed come first.
    renders: list[Render]
    findings: list[Finding]

    @property
    def change(self) -> str | None:
        changes = {render.change for render in self.renders}
        return changes.pop() if len(changes) == 1 else "changed"


class ReviewPage:
    """Collects the files of a review page, by their paths in the output folder."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self.files: dict[str, bytes] = {}

    def add(self, renders: Sequence[Render], title: str, against: str | None) -> None:
        findings: dict[str | None, list[Finding]] = defaultdict(list)
        for finding in Checker(self._renderer).check_folder().findings:
            for name in (finding.template, *finding.other_templates):
                findings[name].append(finding)
        pages = _paginate(_sections(renders, findings))
        environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
        environment.globals.update(
            title=title,
            against=against,
            pages=pages,
            folder_findings=findings[None],
            widths={"Desktop": DESKTOP, "Phone": PHONE},
            styles=[(STATIC / f"css/{name}.css").read_text("utf-8") for name in ("base", "review")],
            documents=self._documents,
            changed_parts=changed_parts,
            with_code=with_code,
        )
        for file in pages:
            html = environment.get_template("index.html").render(file=file)
            self.files[file] = html.encode(errors="replace")

    def _documents(self, render: Render) -> dict[str, str]:
        """The paths of a render's documents, by "Before" and "After"."""
        sides = {"Before": render.before if render.change else None, "After": render.after}
        versions = {side: version for side, version in sides.items() if version}
        documents = [version.document for version in versions.values()]
        if len(documents) == 2:
            documents = mark_documents(*documents)
        for version in versions.values():
            for file, data in version.images.items():
                self._store(data, PurePosixPath(file).suffix)
        # A file has no MIME header to name its encoding, so a browser needs the byte order mark.
        return {
            side: self._store(f"\ufeff{with_head(html, _HEAD)}".encode(errors="replace"), ".html")
            for side, html in zip(versions, documents, strict=True)
        }

    def _store(self, data: bytes, suffix: str) -> str:
        self.files[path := f"{FOLDER}/{stored_name(data, suffix)}"] = data
        return path


def _sections(
    renders: Sequence[Render], findings: dict[str | None, list[Finding]]
) -> list[Section]:
    ordered = sorted(renders, key=lambda render: (render.case.name, not render.change))
    sections = [
        Section(name, list(group), findings[name])
        for name, group in groupby(ordered, key=lambda render: render.case.name)
    ]
    return sorted(sections, key=lambda section: not section.change)


def _paginate(sections: list[Section]) -> dict[str, list[Section]]:
    pages: list[list[Section]] = [[]]
    for section in sections:
        count = sum(len(each.renders) for each in (*pages[-1], section))
        if pages[-1] and count > _RENDERS_PER_PAGE:
            pages.append([])
        pages[-1].append(section)
    return {f"index{f'-{n}' if n > 1 else ''}.html": page for n, page in enumerate(pages, 1)}
