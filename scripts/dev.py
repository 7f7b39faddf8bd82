"""Set up `.venv` if it is missing or out of date, then run the studio or the tests in it.

python scripts/dev.py studio [DIR] [OPTIONS]
python scripts/dev.py test [--quick] [PYTEST OPTIONS]
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def once(stamp: Path, source: Path, command: list[str | Path], folder: Path) -> None:
    """Run an install command, unless it has run since `source` last changed."""
    digest = hashlib.sha256(source.read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Installing what {source.relative_to(ROOT)} names...", flush=True)
        subprocess.run(command, cwd=folder, check=True)
        stamp.write_text(digest)


def install(extras: str) -> None:
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    command: list[str | Path] = [PYTHON, "-m", "pip", "install", "--quiet", "-e", f".{extras}"]
    once(VENV / f"installed{extras}", ROOT / "pyproject.toml", command, ROOT)


def install_npm_packages() -> None:
    """Without npm, the tests that need it skip."""
    if npm := shutil.which("npm"):
        for lock in ROOT.glob("tests/**/package-lock.json"):
            if "node_modules" not in lock.parts:
                once(lock.parent / "node_modules/.installed", lock, [npm, "ci"], lock.parent)


def main(task: str = "", *arguments: str) -> int:
    if task == "studio":
        install("[browser]")  # For the Screenshots button.
        has_folder = arguments and not arguments[0].startswith("-")
        folder = [] if has_folder else [ROOT / "templates_example"]
        return subprocess.call([PYTHON, "-m", "studio", "serve", *folder, *arguments])
    if task == "test":
        install("[dev]")
        if "--quick" not in arguments:
            install_npm_packages()
        # A file's tests stay in one process, where they share their servers and browser.
        parallel = ["--numprocesses=auto", "--dist=loadfile"]
        return subprocess.call([PYTHON, "-m", "pytest", *parallel, *arguments], cwd=ROOT)
    sys.exit(__doc__)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("mailstudio needs Python 3.11 or newer")
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except subprocess.CalledProcessError as error:
        sys.exit(f"The install failed: {error}")
