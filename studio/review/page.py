"""The review page: index.html, and the documents that its frames show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby
from pathlib import Path, PurePosixPath

from jinja2 import Environment, FileSystemLoader

from renderers import RenderedEmail, Renderer
from studio.check import Checker, Finding
from studio.display.document import Display, with_head
from studio.resources import STATIC
from studio.review.renders import Render
from studio.review.words import mark_documents, mark_texts
from studio.web.preview.highlighting import with_code
from studio.web.view import DESKTOP, PHONE

#: A render has up to four frames, and Chrome leaves all after a page's thousandth blank.
_RENDERS_PER_PAGE = 200
_FOLDER = "_review"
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

    def __init__(self, renderer: Renderer, old: Renderer | None = None) -> None:
        self._renderer, self._old = renderer, old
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
            mark_texts=mark_texts,
            with_code=with_code,
        )
        for file in pages:
            html = environment.get_template("index.html").render(file=file)
            self.files[file] = html.encode(errors="replace")

    def _documents(self, render: Render) -> dict[str, str]:
        """The paths of a render's documents, by "Before" and "After"."""
        before = self._document(self._old, render.before) if render.change else ""
        after = self._document(self._renderer, render.after)
        if before and after:
            before, after = mark_documents(before, after)
        # A file has no MIME header to name its encoding, so a browser needs the byte order mark.
        return {
            side: f"{_FOLDER}/" + self._store(f"\ufeff{html}".encode(errors="replace"), ".html")
            for side, html in (("Before", before), ("After", after))
            if html
        }

    def _document(self, renderer: Renderer | None, email: RenderedEmail | None) -> str:
        def address(file: str, data: bytes) -> str:
            return self._store(data, PurePosixPath(file).suffix)

        if email is None:
            return ""
        return with_head(
            Display(renderer=renderer, address=address, base=None).document(email), _HEAD
        )

    def _store(self, data: bytes, suffix: str) -> str:
        name = sha256(data).hexdigest()[:16] + suffix
        self.files[f"{_FOLDER}/{name}"] = data
        return name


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
