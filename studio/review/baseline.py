"""Opening what `--against` names: a bundle, a folder or a git revision."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from renderers import Renderer, TemplateError
from renderers.bundle import BundleError
from studio.project.folder import Project


@contextmanager
def open_baseline(against: str, project: Project, current: Renderer) -> Iterator[Renderer]:
    """A renderer of the earlier version. A file or folder wins over a revision of its name."""
    with tempfile.TemporaryDirectory(prefix="mailstudio-") as scratch:
        root = Path(against)
        if not root.exists():
            root = _check_out(against, project.root, Path(scratch))
        try:
            if root.is_dir():
                old = replace(project, root=root).open()
            else:
                old = Renderer(root, helpers=current.helpers, allow_code=True)
        except TemplateError as error:
            raise BundleError(f"cannot open {against} to compare with: {error}") from error
        yield old


def _check_out(revision: str, root: Path, scratch: Path) -> Path:
    """Copy `root` as it was at `revision`, without touching the repository's own index."""

    def git(*arguments: str) -> str:
        return subprocess.run(
            ["git", *arguments],
            cwd=root,
            env={**os.environ, "GIT_INDEX_FILE": str(scratch / "index")},
            capture_output=True,
            check=True,
            encoding="utf-8",
        ).stdout.strip()

    copy = scratch / "emails"
    copy.mkdir()
    try:
        commit = git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        tree = f"{commit}:{git('rev-parse', '--show-prefix')}"
        if git("ls-tree", commit):  # Otherwise the folder is new, and so is each of its emails.
            git("read-tree", tree)
            git(f"--work-tree={copy}", "checkout-index", "--all")
    except (OSError, subprocess.CalledProcessError) as error:
        reason = getattr(error, "stderr", str(error)).strip()
        raise BundleError(
            f"{revision} is no bundle, folder or git revision of {root} ({reason}). "
            "A shallow clone may need `git fetch` first"
        ) from error
    # Components find their packages by looking upwards.
    homes = (root.absolute(), *root.absolute().parents)
    with suppress(OSError, StopIteration):
        packages = next(path for home in homes if (path := home / "node_modules").is_dir())
        (scratch / "node_modules").symlink_to(packages, target_is_directory=True)
    return copy
