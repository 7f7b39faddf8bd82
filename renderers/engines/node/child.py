"""The Node process. The renderers and threads of one Python process take turns with it."""

import json
import os
import shutil
import subprocess
import sys
from collections import deque
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from renderers.errors import TemplateLoadError
from renderers.limits import MIB
from renderers.processes import ChildProcess, Pool

_MAIN = Path(__file__).with_name("js") / "main.cjs"
#: What Node, and the version managers that launch it, need besides.
_INHERITED = (
    *("HOME", "TMPDIR", "LC_ALL", "NODE_PATH", "USERPROFILE", "LOCALAPPDATA", "TEMP"),
    *("VOLTA_HOME", "ASDF_DATA_DIR", "MISE_DATA_DIR", "NODENV_ROOT"),
)
#: Bytes on top of the memory limit, for the packages and for Node itself.
_HEAP_ALLOWANCE = 128 * MIB
_PROCESS_ALLOWANCE = 384 * MIB
_LOG_LINES = 200
_LOG_WIDTH = 10_000
_INSTALL_NODE = {"darwin": "brew install node", "win32": "winget install OpenJS.NodeJS.LTS"}

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class ChildDiedError(Exception):
    def __init__(self, status: int, log: str) -> None:
        self.status = status
        self.log = log


class Child(ChildProcess):
    def __init__(self, memory: int) -> None:
        self._mark = os.urandom(8).hex().encode()
        self._log: deque[bytes] = deque(maxlen=_LOG_LINES)
        heap = f"--max-old-space-size={(memory + _HEAP_ALLOWANCE) // MIB}"
        settings = (self._mark.decode(), memory + _PROCESS_ALLOWANCE, os.getpid())
        command = [_find_node(), heap, str(_MAIN), *map(str, settings)]
        given = {"NODE_ENV": "production", "TZ": "UTC"}
        try:
            super().__init__(command, _INHERITED, given, subprocess.STDOUT)
            self.receive()
        except (OSError, ChildDiedError) as error:
            cause = error.log.strip() if isinstance(error, ChildDiedError) else error
            raise TemplateLoadError(
                f"cannot start Node.js, which must be version 20.19 or later: {cause}"
            ) from error

    def send(self, *message: Any) -> None:
        # If it has died, the next read says how.
        with suppress(OSError):
            self.requests.write(f"{_encode(message)}\n".encode())
            self.requests.flush()

    def receive(self) -> list[Any]:
        """The next message. Whatever else the child has written is a template's log."""
        pieces = []
        while piece := self.replies.read1(64 * 1024):
            pieces.append(piece)
            if b"\n" not in piece:
                continue
            *lines, rest = b"".join(pieces).split(b"\n")
            pieces = [rest]
            message = b""
            for line in lines:
                logged, mark, marked = line.partition(self._mark)
                if logged or not mark:
                    self._log.append(logged[:_LOG_WIDTH])
                # Until the watchdog's signal lands, the template can still ask a question.
                if marked and not message.startswith(b'["killed"'):
                    message = marked
            if message:
                if self._log and sys.stderr:
                    print(self._take_log(), file=sys.stderr)
                with suppress(ValueError):  # It was killed in the middle of this line.
                    return cast(list[Any], json.loads(message))
        raise ChildDiedError(self.process.wait(), self._take_log())

    def _take_log(self) -> str:
        log = b"\n".join(self._log).decode(errors="replace")
        self._log.clear()
        return log


@cache
def pool(memory: int) -> Pool[Child]:
    """One child for each memory limit in use, since that is fixed when a process starts."""
    return Pool(partial(Child, memory), size=1)


def _find_node() -> str:
    if node := shutil.which("node"):
        return node
    command = _INSTALL_NODE.get(sys.platform, "sudo apt install nodejs npm")
    raise TemplateLoadError(
        "this template needs Node.js 20.19 or later, and there is no `node` on PATH. "
        f"Run: {command} (or see https://nodejs.org/download)"
    )
