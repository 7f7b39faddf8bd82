"""Opening what `--against` names: a bundle, a folder or a git revision."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path

from renderers import Renderer, TemplateError
from renderers.bundle import BundleError
from studio.project.folder import Project
from studio.web.reloading.workspace import own_modules


@contextmanager
def open_baseline(
    against: str, project: Project, current: Renderer
) -> Iterator[tuple[Project, Renderer]]:
    """The earlier version. A file or folder wins over a revision of its name.

    Inside the block an import finds that version's modules, so render `current` before it.
    """
    with ExitStack() as stack:
        now, then = project.root.resolve(), Path(against).resolve()
        if not then.exists():
            then = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mailstudio-")))
            now, then = _check_out(against, now, then.resolve())
        elif then.is_dir():
            # Two checkouts of one repository also have their own modules beside the folder.
            while now.name == then.name and now.name and now != then:
                now, then = now.parent, then.parent

        def move(path: Path) -> Path:
            path = path.resolve()
            is_installed = "site-packages" in path.parts
            is_old = path.is_relative_to(then) and then.is_relative_to(now)
            if is_installed or is_old or not path.is_relative_to(now):
                return path
            return then / path.relative_to(now)

        try:
            if then.is_dir():
                if not project.is_application:
                    stack.enter_context(_importing_from(move))
                project = project.relocated(move)
                old = project.open()
            else:
                old = Renderer(then, helpers=current.helpers, allow_code=True)
        except TemplateError as error:
            raise BundleError(f"cannot open {against} to compare with: {error}") from error
        yield project, old


@contextmanager
def _importing_from(move: Callable[[Path], Path]) -> Iterator[None]:
    """Python imports a module once, so the current version's are set aside meanwhile."""
    path = list(sys.path)
    own = own_modules(list(sys.modules))
    set_aside = {
        name: sys.modules.pop(name) for name, file in own.items() if move(file) != file.resolve()
    }
    known = set(sys.modules)
    sys.path[:] = [str(move(Path(entry))) for entry in path] + path
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with chdir(home if (home := move(Path.cwd())).is_dir() else Path.cwd()):
            yield
    finally:
        for name in own_modules(sys.modules.keys() - known):
            del sys.modules[name]
        sys.modules.update(set_aside)
        sys.path[:], sys.dont_write_bytecode = path, wrote_bytecode


def _check_out(revision: str, root: Path, scratch: Path) -> tuple[Path, Path]:
    """The repository that holds `root`, and a copy of it at `revision`. Its index is untouched."""

    def git(*arguments: str, cwd: Path = root) -> str:
        return subprocess.run(
            ["git", *arguments],
            cwd=cwd,
            env={**os.environ, "GIT_INDEX_FILE": str(scratch / "index")},
            capture_output=True,
            check=True,
            encoding="utf-8",
        ).stdout.strip()

    copy = scratch / "checkout"
    try:
        commit = git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        top = Path(git("rev-parse", "--show-toplevel")).resolve()
        # If the revision lacks the folder, it is empty, and each of its emails is new.
        (copy / root.relative_to(top)).mkdir(parents=True)
        git("read-tree", commit, cwd=top)
        git(f"--work-tree={copy}", "checkout-index", "--all", cwd=top)
    except (OSError, subprocess.CalledProcessError) as error:
        reason = getattr(error, "stderr", str(error)).strip()
        raise BundleError(
            f"{revision} is no bundle, folder or git revision of {root} ({reason}). "
            "A shallow clone may need `git fetch` first"
        ) from error
    # Components find their packages by looking upwards.
    with suppress(OSError, StopIteration):
        packages = next(
            path for home in (root, *root.parents) if (path := home / "node_modules").is_dir()
        )
        (scratch / "node_modules").symlink_to(packages, target_is_directory=True)
    return top, copy
