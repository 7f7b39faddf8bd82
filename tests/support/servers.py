"""Real servers on free loopback ports. `.ci/install-servers` installs them.

with redis() as server:     # or postgresql(), mongodb(), mailpit()
    connect(server.url)
    server.stop()           # or server.kill(), for a crash
    server.start()          # on the same port, with the same data
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tests.support import needs

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
LAUNCHERS = CACHE / "mailstudio" / "servers" / "bin"
#: Generous, for an emulated server on a busy machine.
PATIENCE_SECONDS = 180
# PostgreSQL and PgBouncer refuse to run as root.
ORDINARY_USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None


class Server:
    """A process that is ready once `probe()` returns something true without raising."""

    def __init__(self, command, *, port, url, folder, probe, stop_signal=signal.SIGTERM, user=None):
        self.port = port
        self.url = url
        self.log = folder / "server.log"
        self._command = [str(word) for word in command]
        self._probe = probe
        self._stop_signal = stop_signal
        self._user = user
        self._process = None

    def start(self):
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=self._user,
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        problem = None
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                if self._probe():
                    return
            except Exception as error:
                problem = error
            time.sleep(0.1)
        self.kill()
        ending = self.log.read_text(errors="replace")[-3000:]
        raise RuntimeError(
            f"{self._command[0]} did not start. Its log ends:\n{ending}"
        ) from problem

    def stop(self):
        self._process.send_signal(self._stop_signal)
        try:
            self._process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self):
        """End it as a crash would. PostgreSQL's children would outlive their parent."""
        if self._process.poll() is None:
            children = psutil.Process(self._process.pid).children(recursive=True)
            self._process.kill()
            self._process.wait()
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            psutil.wait_procs(children, timeout=5)

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()


class Mailpit(Server):
    """`url` is for SMTP, and `web_url` for its pages and API."""

    def __init__(self, program, folder):
        port, web_port = free_ports(2)
        self.web_url = f"http://127.0.0.1:{web_port}"
        command = [
            program,
            *("--smtp", f"127.0.0.1:{port}", "--listen", f"127.0.0.1:{web_port}"),
            *("--database", folder / "mailpit.db", "--max", "0"),
            *("--disable-version-check", "--smtp-disable-rdns", "--block-remote-css-and-fonts"),
            "--enable-chaos",
        ]

        def probe():
            return self.api("messages") and _answer(port).startswith(b"220")

        url = f"smtp://127.0.0.1:{port}"
        super().__init__(command, port=port, url=url, folder=folder, probe=probe)

    def fetch(self, path, method="GET", body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.web_url + path, data, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=60) as response:
            return response.read()

    def api(self, path, method="GET", body=None):
        """The JSON at /api/v1/PATH, such as `messages` or `message/latest`."""
        return json.loads(self.fetch(f"/api/v1/{path}", method, body))


@contextmanager
def mailpit():
    program = _program("mailpit", LAUNCHERS)
    with _folder() as folder, Mailpit(program, folder) as server:
        yield server


@contextmanager
def redis(*options):
    """With an append-only file, so that it loses nothing when it is killed."""
    program = _program("redis-server")
    (port,) = free_ports(1)
    command = [program, "--bind", "127.0.0.1", "--port", port, "--appendonly", "yes", "--save", ""]

    def probe():
        return _answer(port, b"PING\r\n").startswith((b"+PONG", b"-NOAUTH"))

    url = f"redis://127.0.0.1:{port}"
    with (
        _folder() as folder,
        Server([*command, *options], port=port, url=url, folder=folder, probe=probe) as server,
    ):
        yield server


@contextmanager
def postgresql():
    import psycopg

    # Debian keeps the server's programs off PATH.
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(_program("initdb", *versions)).resolve()
    user = ORDINARY_USER
    (port,) = free_ports(1)
    url = f"postgresql://postgres@127.0.0.1:{port}/postgres"

    def probe():
        with psycopg.connect(url, connect_timeout=5):
            return True

    with _folder() as folder:
        if user:
            shutil.chown(folder, user)
        setup = [
            "--username=postgres",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run(
            [initdb, *setup, "data"], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL
        )
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port]
        with Server(
            [*command, "-c", "unix_socket_directories="],
            port=port,
            url=url,
            folder=folder,
            probe=probe,
            # On SIGTERM it would wait for its clients to leave.
            stop_signal=signal.SIGINT,
            user=user,
        ) as server:
            yield server


@contextmanager
def pgbouncer(server):
    """In front of a PostgreSQL server, lending its connections for one transaction at a time."""
    program = _program("pgbouncer", Path("/usr/sbin"))
    (port,) = free_ports(1)
    settings = f"""
[databases]
postgres = host=127.0.0.1 port={server.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
"""
    url = f"postgresql://postgres@127.0.0.1:{port}/postgres"

    def probe():
        with socket.create_connection(("127.0.0.1", port), timeout=5):
            return True

    with _folder() as folder:
        (folder / "pgbouncer.ini").write_text(settings)
        if ORDINARY_USER:
            shutil.chown(folder, ORDINARY_USER)
        command = [program, "pgbouncer.ini"]
        with Server(
            command, port=port, url=url, folder=folder, probe=probe, user=ORDINARY_USER
        ) as pooler:
            yield pooler


@contextmanager
def mongodb(replicated=True):
    """A replica set of one, since transactions need a replica set."""
    import pymongo

    program = _program("mongod", LAUNCHERS)
    (port,) = free_ports(1)
    command = [
        program,
        *("--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket", "--dbpath", "."),
        *(("--replSet", "rs0") if replicated else ()),
        *("--wiredTigerCacheSizeGB", "0.25"),
        *("--setParameter", "diagnosticDataCollectionEnabled=false"),
        # Otherwise a member of a replica set lingers for 15 s when it is stopped.
        *("--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"),
    ]

    def probe():
        with pymongo.MongoClient(
            "127.0.0.1", port, directConnection=True, serverSelectionTimeoutMS=2000
        ) as client:
            state = client.admin.command("hello")
            if replicated and "setName" not in state:
                members = [{"_id": 0, "host": f"127.0.0.1:{port}"}]
                client.admin.command("replSetInitiate", {"_id": "rs0", "members": members})
            return state["isWritablePrimary"]

    url = f"mongodb://127.0.0.1:{port}/test?{'replicaSet=rs0' if replicated else 'timeoutMS=60000'}"
    with (
        _folder() as folder,
        Server(command, port=port, url=url, folder=folder, probe=probe) as server,
    ):
        yield server


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.socket()) for _ in range(count)]
        for listener in listeners:
            listener.bind(("127.0.0.1", 0))
        return [listener.getsockname()[1] for listener in listeners]


@contextmanager
def closed_port():
    """A port that refuses connections, and that nothing else can take meanwhile."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def _program(name, *folders):
    return needs.program(name, *(str(folder / name) for folder in folders))


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="mailstudio-") as folder:
        yield Path(folder)


def _answer(port, question=b""):
    with socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
        connection.sendall(question)
        return connection.recv(100)
