"""A Postfix of the tests' own, on loopback, that wants STARTTLS and a login and relays nothing."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import needs
from tests.support.providers import KEY, Arrived
from tests.support.servers import free_ports, wait_for
from tests.support.smtp import self_signed

#: It takes mail for anyone at example.com but `nobody`, and keeps it on hold in its queue.
MAIN = """
compatibility_level = 3.6
myhostname = smtp.test
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file_prefixes = {folder}
maillog_file = {folder}/log
mydestination =
relay_domains = example.com
relay_transport = error
default_transport = error
alias_maps =
smtpd_peername_lookup = no
smtpd_tls_security_level = encrypt
smtpd_tls_chain_files = {folder}/server.pem
smtpd_sasl_auth_enable = yes
smtpd_sasl_local_domain = smtp.test
cyrus_sasl_config_path = {folder}/sasl
smtpd_relay_restrictions = reject_unauth_destination, permit_sasl_authenticated, reject
smtpd_recipient_restrictions = check_recipient_access inline:{{ {{nobody@example.com = {gone} }} }}
smtpd_data_restrictions = check_client_access static:HOLD
smtpd_reject_unlisted_recipient = no
in_flow_delay = 0
"""
MASTER = """
127.0.0.1:{port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
rewrite unix - - n - - trivial-rewrite
tlsmgr unix - - n 1000? 1 tlsmgr
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""
SASL = "pwcheck_method: auxprop\nauxprop_plugin: sasldb\nmech_list: PLAIN LOGIN\nsasldb_path: {}\n"


class Postfix:
    def __init__(self, folder, port):
        self._folder = folder
        self.url = f"smtp://user:{KEY}@127.0.0.1:{port}?ca_file={folder}/server.pem"

    @property
    def messages(self):
        return [self._read(file) for file in sorted(self._held(), key=lambda f: f.stat().st_ctime)]

    def clear(self):
        for file in self._held():
            file.unlink()

    def _held(self):
        return [file for file in (self._folder / "queue/hold").rglob("*") if file.is_file()]

    def _read(self, file):
        envelope, data = (_run("postcat", "-c", self._folder, part, file) for part in ("-e", "-bh"))
        return Arrived.from_mime(data, re.findall(r"(?m)^recipient: (.*)", envelope.decode()))


@contextmanager
def postfix():
    _program("postfix")
    if os.geteuid():
        needs.missing("needs root, as Postfix does")
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory(prefix="mailstudio-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        for each in "queue", "data", "sasl":
            (folder / each).mkdir()
        (folder / "main.cf").write_text(MAIN.format(folder=folder, gone="550 5.1.1 User unknown"))
        (folder / "master.cf").write_text(MASTER.format(port=port))
        (folder / "sasl/smtpd.conf").write_text(SASL.format(users := folder / "sasl/users"))
        (folder / "server.pem").write_bytes(self_signed("127.0.0.1"))
        _run("saslpasswd2", "-p", "-f", users, "-u", "smtp.test", "user", input=KEY.encode())
        for owned in users, folder / "data":
            shutil.chown(owned, "postfix")
        # Postfix waits until its settings are a few seconds old.
        os.utime(folder / "main.cf", (0, 0))
        _run("postfix", "-c", folder, "start")
        try:
            wait_for(lambda: "daemon started" in (folder / "log").read_text())
            yield Postfix(folder, port)
        finally:
            _run("postfix", "-c", folder, "stop")


def _program(name):
    return needs.program(name, f"/usr/sbin/{name}")


def _run(name, *arguments, **options):
    command = [_program(name), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout
