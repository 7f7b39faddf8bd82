"""Every email, locale and fixture as static files that people can open, share or diff."""

import os
import re
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from urllib.parse import quote

from renderers import FolderLoader, RenderedEmail, Renderer
from renderers.bundle import BundleError
from renderers.inspection import is_excluded
from studio.display.images import with_attached_images
from studio.project.folder import Project
from studio.review.baseline import open_baseline
from studio.review.page import FOLDER, page_files
from studio.review.renders import Render, compare_all, render_all

_LISTING = f"{FOLDER}/files.txt"
_SAYS_UTF8 = re.compile(r"""<meta\s[^<>]*charset=["']?utf-?8""", re.I)


def write_review(
    project: Project, renderer: Renderer, folder: Path, against: str | None
) -> list[Render]:
    """Write index.html and each `<email>/<locale>/<fixture>.html`, `.txt` and `.subject.txt`."""
    _check_apart(renderer, folder)
    if (
        against
        and Path(against).exists()
        and folder.resolve().is_relative_to(Path(against).resolve())
    ):
        raise BundleError(
            f"{folder} is in {against}, which is only to be read. Write the page elsewhere"
        )
    renders = render_all(project, renderer)
    if against:
        with open_baseline(against, project, renderer) as old:
            renders = compare_all(renders, renderer, *old)
    files = page_files(renderer, renders, project.root.resolve().name, against)
    for render in renders:
        if render.after:
            files.update(_files("/".join(astuple(render.case)), render.after.email))
    try:
        _remove_earlier_export(folder.resolve())
        files[_LISTING] = "\n".join(files).encode()
        for file, data in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(data)
    except OSError as error:
        raise BundleError(f"cannot write to {folder}: {error}") from error
    return renders


def _remove_earlier_export(folder: Path) -> None:
    """Only the files that it listed, so that anything else in the folder stays."""
    if not (folder / _LISTING).is_file():
        return
    for file in (folder / _LISTING).read_text("utf-8").split("\n"):
        if (path := (folder / file).resolve()).is_relative_to(folder) and path.is_file():
            path.unlink()
            with suppress(OSError):  # It is not empty.
                os.removedirs(path.parent)


def _check_apart(renderer: Renderer, folder: Path) -> None:
    """Among the templates, the files would become emails, and take sample data into bundles."""
    if not isinstance(renderer.loader, FolderLoader):
        return
    root, target = renderer.loader.root.resolve(), folder.resolve()
    if target.is_relative_to(root):
        inner = target.relative_to(root)
        hidden = any(part.startswith(".") for part in inner.parts)
        if not hidden and not is_excluded(inner.as_posix(), renderer.config.exclude):
            raise BundleError(
                f"{folder} is inside the template folder, where the files would be taken for "
                "templates. Write them elsewhere, or add it to `exclude` in mailstudio.toml"
            )


def _files(path: str, email: RenderedEmail) -> list[tuple[str, bytes]]:
    texts = {f"{path}.txt": email.text, f"{path}.subject.txt": f"{email.subject}\n"}
    if email.html is not None:
        folder = "../" * path.count("/") + "_images/"
        html = with_attached_images(email.html, email, lambda file, _: folder + quote(file))
        # A file has no MIME header to name its encoding, so a browser needs the byte order mark.
        texts[f"{path}.html"] = html if _SAYS_UTF8.search(html, 0, 1024) else f"\ufeff{html}"
    images = [(f"_images/{image.file}", image.data) for image in email.images]
    return [(file, text.encode(errors="replace")) for file, text in texts.items()] + images
