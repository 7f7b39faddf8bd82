"""Real applications on disk, each run in a process of its own."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from tests.support.needs import REPOSITORY

_ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("MAILSTUDIO_")},
    "PYTHONPATH": str(REPOSITORY),
    "PYTHONUNBUFFERED": "1",
}


def from_docs(page):
    """The samples of a page by the file that each names, each short enough for a quick start."""
    text = (REPOSITORY / "docs" / page).read_text("utf-8")
    samples = dict(re.findall(r"```python\n# ([^\n]+)\n(.*?)```", text, re.S))
    assert all(len(code.splitlines()) < 10 for code in samples.values())
    return samples


@dataclass
class Application:
    root: Path
    #: What stands between `python` and a command.
    command: tuple[str, ...]

    def python(self, *arguments, status=0, **environment):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.root,
            env=_ENVIRONMENT | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def mailstudio(self, *arguments, **options):
        return self.python(*self.command, *arguments, **options)

    @contextmanager
    def studio(self):
        """Gives a function that fetches one of its pages."""
        arguments = [sys.executable, *self.command, "serve", "--no-open", "--port", "0"]
        with subprocess.Popen(
            arguments, cwd=self.root, env=_ENVIRONMENT, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                url = re.search(r"http://\S+", process.stdout.readline())[0]
                yield lambda path: fetch(url + quote(path, "/?=&"))
            finally:
                process.terminate()


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        return response.read().decode()
