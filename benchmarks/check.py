"""The time that `mailstudio check` takes beside release 0.1.0, at one size and at ten times that.

python -m benchmarks.check [COMBINATIONS]

Both check the release's example emails. The release is taken from this repository's history.
`mailstudio adopt` is then timed on the same folders.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

RELEASE = "f34eaae"
REPOSITORY = Path(__file__).parents[1]
SHARED = ("_locales", "images", "layouts", "partials", "styles", "mailstudio.toml")


class Timing(NamedTuple):
    """One run of the whole command, from the start of Python to its exit."""

    seconds: float
    cpu_seconds: float
    combinations: int

    @property
    def milliseconds_each(self) -> float:
        return 1000 * self.cpu_seconds / self.combinations


def unpack_release(folder: Path) -> Path:
    archive = folder / "release.zip"
    subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=REPOSITORY, check=True)
    shutil.unpack_archive(archive, folder)
    return folder


def build(folder: Path, examples: Path, copies: int) -> None:
    """Copies of the example emails around one set of layouts, each copy with its own text."""
    for file in filter(Path.is_file, examples.rglob("*")):
        first, *rest = file.relative_to(examples).parts
        for copy in range(1 if first in SHARED else copies):
            name = first if first in SHARED else f"n{copy}-{first}"
            target = folder.joinpath(name, *rest)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
            if first not in SHARED and b"<h1" in (text := file.read_bytes()):
                target.write_bytes(text.replace(b"<h1", b'<h1 id="n%d"' % copy))


def run(source: Path, emails: Path, *options: str) -> Timing:
    """`source` is the tree whose `check` is run."""
    command = [sys.executable, "-m", "studio", "check", str(emails), "--format=json", *options]
    # An installed package has its bytecode, so a checkout may write its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    started, spent = time.perf_counter(), cpu_seconds_of_children()
    output = subprocess.check_output(command, cwd=source, env=environment)
    seconds, cpu_seconds = time.perf_counter() - started, cpu_seconds_of_children() - spent
    return Timing(seconds, cpu_seconds, json.loads(output)["summary"]["combinations"])


def seconds_to_adopt(emails: Path) -> float:
    """It first deletes the fixtures, so that each email has to be drafted."""
    for fixture in [*emails.rglob("*.json"), *emails.rglob("*.yaml")]:
        fixture.unlink()
    started = time.perf_counter()
    subprocess.check_output([sys.executable, "-m", "studio", "adopt", emails], cwd=REPOSITORY)
    return time.perf_counter() - started


def cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else 500
    print("| combinations | seconds | CPU ms each, --jobs 1 | 0.1.0's | share | adopt's seconds |")
    print("|---:|---:|---:|---:|---:|---:|")
    with TemporaryDirectory() as scratch:
        release = unpack_release(Path(scratch))
        examples = release / "templates_example"
        # These runs also write the bytecode of each.
        run(release, examples)
        per_copy = run(REPOSITORY, examples).combinations
        for combinations in (size, 10 * size):
            emails = release / f"emails-{combinations}"
            build(emails, examples, math.ceil(combinations / per_copy))
            # In turns, and the best of each, so that other work on the machine weighs on neither.
            turns = [
                [run(source, emails, "--jobs=1") for source in (REPOSITORY, release)]
                for _ in range(3 if combinations == size else 1)
            ]
            ours, theirs = (
                min(each, key=attrgetter("cpu_seconds")) for each in zip(*turns, strict=True)
            )
            print(
                f"| {ours.combinations:,} | {run(REPOSITORY, emails).seconds:.2f} "
                f"| {ours.milliseconds_each:.2f} | {theirs.milliseconds_each:.2f} "
                f"| {ours.milliseconds_each / theirs.milliseconds_each:.0%} "
                f"| {seconds_to_adopt(emails):.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
