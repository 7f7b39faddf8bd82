"""The tutorial, followed as it is written, on ports of the test's own."""

import os
import re
import shlex
import subprocess
import sys
import urllib.request

from tests.support.browser import studio
from tests.support.needs import REPOSITORY
from tests.support.servers import mailpit

TUTORIAL = (REPOSITORY / "docs/tutorial.md").read_text("utf-8")
STEP = re.compile(r"(?:as\s`(?P<file>\S+)`:\s+)?```(?P<kind>\w+)\n(?P<body>.*?)```", re.S)


def test_a_reader_gets_from_nothing_to_a_delivered_email(tmp_path):
    outputs = {}
    with mailpit() as server:

        def run(line, status=0):
            program, *arguments = shlex.split(line.replace("smtp://localhost:1025", server.url))
            result = subprocess.run(
                [sys.executable, *["-m", "studio"] * (program == "mailstudio"), *arguments],
                cwd=tmp_path,
                env=os.environ | {"MAILSTUDIO_TEST_TRANSPORT": server.url},
                capture_output=True,
                text=True,
            )
            assert result.returncode == status, result.stdout + result.stderr
            return result.stdout

        for file, kind, body in STEP.findall(TUTORIAL):
            if file:
                (tmp_path / file).parent.mkdir(exist_ok=True)
                (tmp_path / file).write_text(body, "utf-8")
            elif kind == "text":
                email = tmp_path / "emails/welcome.md"
                right = email.read_text("utf-8")
                email.write_text(right.replace("Hello, {{ name", "Hello, {{ nmae"), "utf-8")
                assert body in run("mailstudio check emails", status=1)
                email.write_text(right, "utf-8")
            elif body == "mailstudio serve emails\n":
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with studio(tmp_path / "emails") as preview:
                    assert b"Hello, Ada" in direct.open(f"{preview.url}/preview/welcome").read()
            else:
                lines = (line for line in body.splitlines() if not line.startswith("docker"))
                outputs |= {line: run(line) for line in lines}

        subjects = {message["Subject"] for message in server.api("messages")["messages"]}
        assert subjects == {"[Test] Welcome, Ada", "Welcome, Grace"}
        assert "confirm?token=a%2Bb%26c" in server.api("message/latest")["Text"]
    assert re.search(r"welcome.*sent", outputs["mailstudio queue find grace@example.com"], re.S)
