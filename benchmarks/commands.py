"""Each command, start-up included, and each studio view, on a small project and on ten times that.

python -m benchmarks.commands
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from benchmarks.studio import running
from tests.support.folders import write_files
from tests.support.servers import free_ports
from tests.support.smtp import smtp_server

MAILSTUDIO = [sys.executable, "-m", "studio"]
#: Each figure is the median of this many runs.
RUNS = 3

#: In order, since later ones use the bundle and the queue that earlier ones write.
COMMANDS = {
    "--help": "--help",
    "init": "init {out}/new",
    "list": "list",
    "render": "render emails statement --locale fr",
    "render --format eml": "render emails statement --format eml",
    "send": "send emails statement --to ada@example.com --smtp {smtp}",
    "check": "check",
    "export": "export -o {out}/mail.bundle",
    "export --against": "export --against {out}/mail.bundle",
    "export --format html": "export --format html -o {out}/review",
    "export --format html --against": "export --format html -o {out}/diff --against emails",
    "extract": "extract {out}/bare --locale de",
    "adopt": "adopt {out}/bare",
    "enqueue": "enqueue jobs.jsonl --queue {queue}",
    "worker --burst": "worker {out}/mail.bundle --burst --quiet --queue {queue} --smtp {smtp}",
    "queue stats": "queue stats --queue {queue}",
    "queue pause": "queue pause --name news --queue {queue}",
    "queue suppress --csv": "queue suppress --csv bounces.csv --queue {queue}",
    "queue audit": "queue audit --queue {queue}",
    "screenshot": "screenshot emails statement --width 800 --scheme light -o {out}/pictures",
}
#: The method and the path that the browser asks for.
VIEWS = {
    "whole page": ("GET", "/preview/statement"),
    "list of emails": ("GET", "/emails"),
    **{
        f"{tab} tab": ("POST", f"/view/statement?tab={tab}")
        for tab in ("preview", "text", "html", "source", "raw")
    },
    "all locales": ("POST", "/view/statement?compare=locales"),
    "desktop and phone": ("POST", "/view/statement?compare=devices"),
    "findings, checked in the background": ("POST", "/findings/statement?panel=findings"),
    ".eml download": ("POST", "/eml/statement"),
}

LAYOUT = """\
<!doctype html>
<html lang="{{ locale }}"><head><style>
body { margin: 0; font: 15px/1.5 Georgia, serif; color: #222 }
td, th { padding: 6px 10px; text-align: left }
tr:nth-child(even) td { background: #f3f1ea }
td.amount { text-align: right }
a { color: #14508c }
@media (max-width: 480px) { td { padding: 2px !important } }
</style></head><body>{{ content }}<p>{{ _("Phrase 0") }}</p></body></html>
"""
STATEMENT = """\
<h1>{{ _("Phrase 1") }}</h1>
<table><tr><th>Day</th><th>Payee</th><th>Amount</th></tr>
{% for row in rows %}<tr><td>{{ row.day|format_date }}</td>
<td><a href="https://example.com/payments/{{ row.id }}">{{ row.payee }}</a></td>
<td class="amount">{{ row.amount|format_currency("EUR") }}</td></tr>{% endfor %}</table>
"""
#: The other emails take these in turn.
NOTICES = {
    "html": "<h1>{{ name }}, NUMBER</h1>{% for tip in tips %}<p>{{ tip }}</p>{% endfor %}",
    "hbs": "<h1>{{name}}, NUMBER</h1>{{#each tips}}<p>{{this}}</p>{{/each}}",
    "liquid": "<h1>{{ name }}, NUMBER</h1>{% for tip in tips %}<p>{{ tip }}</p>{% endfor %}",
    "mustache": "<h1>{{name}}, NUMBER</h1>{{#tips}}<p>{{.}}</p>{{/tips}}",
}

Seconds = defaultdict[str, list[float]]


@dataclass(frozen=True)
class Size:
    emails: int
    #: In the statement, which is the email that is rendered, sent and viewed.
    rows: int
    #: In each of two catalogues.
    messages: int
    jobs: int

    def __str__(self) -> str:
        return (
            f"{self.emails:,} emails in 3 locales, {self.rows:,} rows in the one that is shown, "
            f"{self.messages:,} messages in each catalogue, {self.jobs:,} jobs and "
            f"{100 * self.jobs:,} addresses to suppress"
        )


SMALL, LARGE = Size(20, 25, 200, 100), Size(200, 250, 2000, 1000)


def statement_context(size: Size, payee: str = "Payee") -> str:
    rows = [
        {"id": n, "day": f"2030-03-{n % 28 + 1:02}", "payee": f"{payee} {n}", "amount": n * 7.31}
        for n in range(size.rows)
    ]
    return json.dumps({"rows": rows}, indent=2)


def project_files(size: Size) -> dict[str, str]:
    head = "---\nsubject: Notice NUMBER\nlayout: base\n---\n"
    context = {"name": "Ada", "tips": ["Save & invest", "Check your payees"]}
    files = {
        "emails/mailstudio.toml": 'from = "Bank <bank@example.com>"',
        "emails/layouts/base.html": LAYOUT,
        "emails/statement.html": head + STATEMENT,
        "emails/statement.json": statement_context(size),
    }
    names = [f"team-{n // 10}/notice-{n}" for n in range(size.emails - 1)]
    for n, name in enumerate(names):
        suffix, body = list(NOTICES.items())[n % len(NOTICES)]
        files[f"emails/{name}.{suffix}"] = (head + body).replace("NUMBER", str(n))
        files[f"emails/{name}.json"] = json.dumps(context)
    for locale in ("fr", "pl"):
        files[f"emails/translations/{locale}/LC_MESSAGES/messages.po"] = "\n".join(
            f'msgid "Phrase {n}"\nmsgstr "Phrase {n} in {locale}"\n' for n in range(size.messages)
        )
    files["jobs.jsonl"] = "\n".join(
        json.dumps({"template": names[n % len(names)], "context": context, "to": f"{n}@a.example"})
        for n in range(size.jobs)
    )
    files["bounces.csv"] = "email\n" + "".join(f"{n}@b.example\n" for n in range(100 * size.jobs))
    return files


@contextmanager
def timed(runs: list[float]) -> Iterator[None]:
    started = time.perf_counter()
    yield
    runs.append(time.perf_counter() - started)


def run(command: list[str], folder: Path) -> None:
    # An installed package has its bytecode, so a checkout may write its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    if result.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{(result.stdout + result.stderr).decode()}")


def time_commands(seconds: Seconds, folder: Path, size: Size, out: str) -> None:
    # The commands that write into a folder get a copy, with no fixtures.
    shutil.copytree(
        folder / "emails", folder / out / "bare", ignore=shutil.ignore_patterns("*.json")
    )
    with timed(seconds["Python alone"]):
        run([sys.executable, "-c", "pass"], folder)
    with smtp_server() as server:
        for name, line in COMMANDS.items():
            filled = line.format(out=out, smtp=server.url, queue=f"sqlite:///{out}/mail.db")
            with timed(seconds[f"`{name}`"]):
                run([*MAILSTUDIO, *filled.split()], folder)
        if len(server.messages) != size.jobs + 1:
            raise SystemExit(f"{len(server.messages)} of {size.jobs + 1} emails arrived")


def time_studio(seconds: Seconds, folder: Path, size: Size) -> None:
    """Each view is asked for once in a new studio, so no figure is that of a repeat."""
    (port,) = free_ports(1)
    origin = f"http://127.0.0.1:{port}"

    def fetch(method: str, path: str, **form: str) -> None:
        request = Request(
            origin + path, urlencode(form).encode() or None, {"Origin": origin}, method=method
        )
        with urlopen(request) as response:
            response.read()

    started = time.perf_counter()
    with running([*MAILSTUDIO, "serve", "--no-open", f"--port={port}"], folder, port):
        fetch("GET", "/preview/statement")
        seconds["`serve`, to the first page"].append(time.perf_counter() - started)
        for name, request in VIEWS.items():
            with timed(seconds[f"Studio: {name}"]):
                fetch(*request)
        with timed(seconds["Studio: an edit of the context"]):
            fetch("POST", "/view/statement", context=statement_context(size, "Shop"))


def measure(size: Size) -> dict[str, float]:
    seconds: Seconds = defaultdict(list)
    with TemporaryDirectory() as name:
        write_files(folder := Path(name), project_files(size))
        for number in range(RUNS):
            time_commands(seconds, folder, size, f"run-{number}")
            time_studio(seconds, folder, size)
    return {name: statistics.median(runs) for name, runs in seconds.items()}


def main() -> None:
    small, large = measure(SMALL), measure(LARGE)
    print(f"Small is {SMALL}.\nLarge is {LARGE}.\n")
    print("| | small, ms | large, ms | ratio |\n|---|---:|---:|---:|")
    for name, before in small.items():
        after = large[name]
        print(f"| {name} | {1000 * before:,.0f} | {1000 * after:,.0f} | {after / before:.1f} |")


if __name__ == "__main__":
    main()
