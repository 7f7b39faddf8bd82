import os
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import psutil
import pytest
from click.testing import CliRunner

from studio.cli import main
from studio.web import port

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and shell scripts")


@contextmanager
def serving(folder, *options, **environment):
    """The process and the address that it printed."""
    command = [sys.executable, "-m", "studio", "serve", folder, "--port=0", *options]
    # Tests that are run in the background ignore Ctrl-C, and so would their children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | environment
    ) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline().decode())[0]
        finally:
            process.kill()


@posix_only
def test_it_listens_on_loopback_only_and_stops_quietly_with_a_tab_open(tmp_path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving(tmp_path, "--no-open") as (process, url), direct.open(f"{url}events") as events:
        assert events.readline().startswith(b"retry:")
        assert {c.laddr.ip for c in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert process.stderr.read() == b""


def test_a_busy_port_that_was_asked_for_is_an_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        number = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", str(tmp_path), f"--port={number}"])
    assert result.exit_code == 1
    assert f"port {number} is in use" in result.output


def test_a_busy_default_port_gives_way_to_a_later_one(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(port, "DEFAULT_PORT", number := taken.getsockname()[1])
        with port.listen(None) as listener:
            assert number < listener.getsockname()[1] < number + 20


@posix_only
def test_app_opens_the_address_in_chromes_app_mode(tmp_path):
    os.mkfifo(arguments := tmp_path / "arguments")
    chrome = tmp_path / "chrome"
    chrome.write_text(f'#!/bin/sh\necho "$1" > "{arguments}"\n')
    chrome.chmod(0o755)
    with serving(tmp_path, "--app", MAILSTUDIO_BROWSER=str(chrome)) as (_, url):
        assert arguments.read_text() == f"--app={url}\n"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--app", "--no-open"], "not both"),
        (["--editor", "ed"], "vscode"),
        (["--smtp", "mail"], "smtp://"),
    ],
)
def test_wrong_options_are_explained(tmp_path, options, advice):
    result = CliRunner().invoke(main, ["serve", str(tmp_path), *options])
    assert result.exit_code == 2
    assert advice in result.output
