"""The studio against React Email's preview server: first preview, save to screen and memory.

The peer needs Node.js, and is installed into benchmarks/studio_peer on the first run.
"""

import argparse
import math
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Error, Page

from benchmarks.npm import install_peers
from tests.support.browser import chromium, shown
from tests.support.servers import free_ports

PEER = Path(__file__).with_name("studio_peer")
PEER_PROGRAM = PEER / "node_modules" / ".bin" / "email"
PATIENCE_SECONDS = 120
#: Each figure is the median of this many starts.
RUNS = 3
#: Between saves, so that each is measured by itself.
PAUSE_SECONDS = 0.7

JINJA_LAYOUT = """\
<!doctype html>
<html lang="en"><head><style>
body { background: #f4f4f5; font-family: Arial, sans-serif }
.card { max-width: 560px; margin: 0 auto; padding: 32px; background: #fff }
.button { padding: 12px 20px; border-radius: 6px; background: #111; color: #fff }
</style></head>
<body><div class="card">{{ content }}<hr><p>Acme, 1 Main Street</p></div></body></html>
"""
JINJA_EMAIL = """\
---
subject: Message NUMBER
layout: base
---
<h1>MARK</h1>
<p>Hello {{ name }}, this is message NUMBER.</p>
{% for item in items %}<p>{{ item }}</p>{% endfor %}
<a class="button" href="https://example.com/NUMBER">Open</a>
"""
JINJA_FIXTURE = '{"name": "Ada", "items": ["One", "Two", "Three"]}'
REACT_LAYOUT = """\
import { Body, Container, Head, Hr, Html, Text } from "react-email";

export function Layout({ children }) {
  return (
    <Html lang="en"><Head />
      <Body style={{ background: "#f4f4f5", fontFamily: "Arial, sans-serif" }}>
        <Container style={{ maxWidth: 560, padding: 32, background: "#fff" }}>
          {children}<Hr /><Text>Acme, 1 Main Street</Text>
        </Container>
      </Body>
    </Html>
  );
}
"""
REACT_EMAIL = """\
import { Button, Heading, Text } from "react-email";
import { Layout } from "./_parts/layout";

export default function Email({ name = "Ada", items = ["One", "Two", "Three"] }) {
  const style = { padding: "12px 20px", borderRadius: 6, background: "#111", color: "#fff" };
  return (
    <Layout>
      <Heading>MARK</Heading>
      <Text>Hello {name}, this is message NUMBER.</Text>
      {items.map((item) => <Text key={item}>{item}</Text>)}
      <Button style={style} href="https://example.com/NUMBER">Open</Button>
    </Layout>
  );
}
"""
#: Resolves, with the time, in the first animation frame that has the mark in an email's frame.
#: After 20 seconds it gives up.
WATCH_FOR = """mark => { window.seen = new Promise((resolve) => {
  const shows = (frame) => frame.contentDocument?.querySelector("h1")?.textContent === mark;
  const look = () => [...document.querySelectorAll("iframe")].some(shows)
    ? resolve(Date.now()) : requestAnimationFrame(look);
  look();
  setTimeout(resolve, 20000, null);
}) }"""


@dataclass(frozen=True)
class Contender:
    name: str
    #: Files by name. Those with NUMBER in their name are written once for each email.
    files: dict[str, str]
    #: The one among them that is saved.
    email: str
    command: Callable[[int], list[str]]
    #: Where its folders go: the peer finds its packages by looking upwards.
    home: Path | None = None
    #: With Inspect open and pointing at the heading, so that each save asks for a source map too.
    inspects: bool = False
    #: The query of the page.
    query: str = ""

    def write(self, folder: Path, file: str, number: int, mark: str = "First") -> None:
        path = folder / "emails" / file.replace("NUMBER", str(number))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.files[file].replace("NUMBER", str(number)).replace("MARK", mark))


@dataclass(frozen=True)
class Result:
    first_seconds: float
    save_seconds: float
    megabytes: float


STUDIO = Contender(
    "mailstudio",
    {
        "layouts/base.html": JINJA_LAYOUT,
        "email-NUMBER.html": JINJA_EMAIL,
        "email-NUMBER.json": JINJA_FIXTURE,
    },
    "email-NUMBER.html",
    lambda port: [sys.executable, "-m", "studio", "serve", "--no-open", f"--port={port}"],
)
INSPECTING = replace(STUDIO, name="mailstudio, inspecting", inspects=True, query="?panel=inspect")
AS_OUTLOOK = replace(STUDIO, name="mailstudio, as Outlook", query="?client=outlook.windows")
AS_ALL = replace(STUDIO, name="mailstudio, six clients", query="?compare=clients")
REACT = Contender(
    "React Email",
    {"_parts/layout.tsx": REACT_LAYOUT, "email-NUMBER.tsx": REACT_EMAIL},
    "email-NUMBER.tsx",
    lambda port: [str(PEER_PROGRAM), "dev", f"--port={port}"],
    home=PEER,
)


@contextmanager
def running(command: list[str], folder: Path, port: int) -> Iterator[psutil.Process]:
    process = psutil.Popen(
        command,
        cwd=folder,
        # An installed package has its bytecode, so a checkout may write its own.
        env={**os.environ, "NEXT_TELEMETRY_DISABLED": "1", "PYTHONDONTWRITEBYTECODE": ""},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{' '.join(command)} did not start")
            time.sleep(0.005)
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in (*process.children(recursive=True), process):
                each.kill()
        process.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def visit(page: Page, address: str) -> None:
    """React Email listens a moment before it can answer, and until then gives an empty error."""
    for _ in range(20):
        with suppress(Error):
            page.goto(address, timeout=PATIENCE_SECONDS * 1000)
            return
        time.sleep(0.02)
    raise SystemExit(f"{address} did not open")


def seconds_until_seen(page: Page, started: float) -> float:
    """Infinite for what never shows, so that one missed save spoils no median."""
    seen = page.evaluate("window.seen")
    return math.inf if seen is None else seen / 1000 - started


def resident_megabytes(process: psutil.Process) -> float:
    return sum(p.memory_info().rss for p in (process, *process.children(recursive=True))) / 1e6


def wait_until_idle(process: psutil.Process) -> None:
    """So that memory is read after any work in the background, such as checking every email."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.cpu_percent(interval=1) > 5 and time.monotonic() < deadline:
        pass


def measure(browser: Browser, contender: Contender, count: int, saves: int) -> Result:
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory(dir=contender.home) as scratch, browser.new_page() as page:
        folder = Path(scratch)
        (folder / "package.json").write_text("{}")
        for file in contender.files:
            for number in range(count if "NUMBER" in file else 1):
                contender.write(folder, file, number)

        time.sleep(3 * PAUSE_SECONDS)  # Chromium is still busy with its new window.
        started = time.time()
        with running(contender.command(port), folder, port) as process:
            address = f"http://127.0.0.1:{port}/preview/email-0{contender.query}"
            page.add_init_script(f"if (window === top) ({WATCH_FOR})('First')")
            visit(page, address)
            first = seconds_until_seen(page, started)

            time.sleep(3 * PAUSE_SECONDS)  # For the page to connect to its server.
            if contender.inspects:
                shown(page, "h1").hover()
                page.wait_for_selector("#origin")
            delays = []
            for save in range(saves):
                page.evaluate(WATCH_FOR, f"Save {save}")
                started = time.time()
                contender.write(folder, contender.email, 0, f"Save {save}")
                delays.append(seconds_until_seen(page, started))
                time.sleep(PAUSE_SECONDS)
            wait_until_idle(process)
            return Result(first, statistics.median(delays), resident_megabytes(process))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emails", type=int, nargs="+", default=[20, 1000])
    parser.add_argument("--saves", type=int, default=5)
    parser.add_argument("--alone", action="store_true", help="leave out React Email")
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--clients", action="store_true", help="time the client views instead")
    options = parser.parse_args()
    contenders = (STUDIO, AS_OUTLOOK, AS_ALL) if options.clients else (STUDIO, INSPECTING)
    if with_peer := not options.alone and not options.clients:
        install_peers(PEER, PEER_PROGRAM)
        contenders += (REACT,)

    print("| emails | server | start to first preview | save to screen, median | resident |")
    print("|---:|---|---:|---:|---:|")
    with chromium() as browser:
        for contender in contenders:  # Once unmeasured, to fill the caches that a first run lacks.
            measure(browser, contender, count=1, saves=1)
        for count in options.emails:
            results = []
            for contender in contenders:
                runs = [
                    measure(browser, contender, count, options.saves) for _ in range(options.runs)
                ]
                result = Result(*map(statistics.median, zip(*map(astuple, runs), strict=True)))
                results.append(result)
                print(
                    f"| {count:,} | {contender.name} | {result.first_seconds:.2f} s "
                    f"| {result.save_seconds * 1000:.0f} ms | {result.megabytes:.0f} MB |",
                    flush=True,
                )
            if with_peer:
                ours, *_, theirs = map(astuple, results)
                ratios = (f"{b / a:.1f}×" for a, b in zip(ours, theirs, strict=True))
                print(f"| {count:,} | ratio | {' | '.join(ratios)} |")


if __name__ == "__main__":
    main()
