"""The review page: index.html, and the documents that its frames show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, zip_longest
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from renderers import Renderer
from studio.check import Checker, Finding
from studio.display.document import with_head
from studio.resources import STATIC
from studio.review.differences import changed_parts, mark_documents
from studio.review.renders import Render, stored_name
from studio.web.preview.highlighting import with_code
from studio.web.view import DESKTOP, PHONE

#: Each frame takes a browser tens of milliseconds, and from a disk none is loaded lazily.
_FRAMES_PER_PAGE = 60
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
    def frames(self) -> int:
        """At two widths, and twice that to show a change."""
        return sum(4 if each.change == "changed" else 2 for each in self.renders)

    @property
    def change(self) -> str | None:
        changes = {render.change for render in self.renders}
        return changes.pop() if len(changes) == 1 else "changed"


def page_files(
    renderer: Renderer, renders: Sequence[Render], title: str, against: str | None
) -> dict[str, bytes]:
    """The pages and what their frames show, by their paths in the output folder."""
    files: dict[str, bytes] = {}
    findings: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in Checker(renderer).check_folder().findings:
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
        documents=partial(_add_documents, files),
        changed_parts=changed_parts,
        with_code=with_code,
    )
    for file, following in zip_longest(pages, list(pages)[1:]):
        html = environment.get_template("index.html").render(file=file, following=following)
        files[file] = html.encode(errors="replace")
    return files


def _add_documents(files: dict[str, bytes], render: Render) -> dict[str, str]:
    """Returns their paths, by "Before" and "After"."""
    sides = {"Before": render.before if render.change else None, "After": render.after}
    versions = {side: version for side, version in sides.items() if version}
    documents = [version.document for version in versions.values()]
    marked = mark_documents(*documents) if len(documents) == 2 else documents
    paths = {}
    for (side, version), html in zip(versions.items(), marked, strict=True):
        # A file has no MIME header to name its encoding, so a browser needs the byte order mark.
        content = f"\ufeff{with_head(html, _HEAD)}".encode(errors="replace")
        paths[side] = f"{FOLDER}/{stored_name('.html', content)}"
        for file, data in (*version.images.items(), (".html", content)):
            files[f"{FOLDER}/{stored_name(file, data)}"] = data
    return paths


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
        count = sum(each.frames for each in (*pages[-1], section))
        if pages[-1] and count > _FRAMES_PER_PAGE:
            pages.append([])
        pages[-1].append(section)
    return {f"index{f'-{n}' if n > 1 else ''}.html": page for n, page in enumerate(pages, 1)}
