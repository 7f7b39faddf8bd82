"""An SMTP server on loopback that can be told to refuse, stall or hang up.

    with smtp_server() as server:
        server.next("RCPT", "451 4.3.0 Later", None)    # refuse one recipient, take the next
        server.next("DOT", DROP)                        # keep the message, but never say so
        send(server.url)
        assert server.messages[0].recipients == ["ada@example.com"]

The steps are CONNECT, EHLO, AUTH, MAIL, RCPT, DATA (the command) and DOT (the message's end). The
answer to one is a reply, `DROP`, a `Stall`, or None to behave. For more than a fixed list of
answers, pass `script(step, value)`: the value is the address at MAIL and RCPT, and the `Received`
at DOT. At DOT, the message is kept unless the answer is a refusal.
"""

import asyncio
import email
import email.policy
import ssl
import tempfile
import threading
from collections import defaultdict, deque
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

DROP = object()


@dataclass(frozen=True)
class Stall:
    """Wait, then behave. By default the wait outlasts any client."""

    seconds: float = 3600


@dataclass(frozen=True)
class Received:
    sender: str
    recipients: list[str]
    data: bytes
    #: The parameters of MAIL, such as "SMTPUTF8".
    options: list[str]
    encrypted: bool

    @property
    def parsed(self):
        return email.message_from_string(self.data.decode(), policy=email.policy.default)


class ScriptedServer:
    def __init__(self, script, login, pipelining):
        self.port = 0
        #: Without credentials, but with the certificate to trust if there is TLS.
        self.url = ""
        self.ca_file = None
        self.messages = []
        #: Each (user name, password) that was offered, right or wrong.
        self.logins = []
        #: How many connections have been made.
        self.connections = 0
        #: What each read from a client held, in order.
        self.packets = deque(maxlen=1000)
        self.script = script
        self._login = login
        self._pipelining = pipelining
        self._answers = defaultdict(deque)
        self._open = set()
        self._loop = asyncio.new_event_loop()

    def next(self, step, *answers):
        """Give these answers, in order, the next times that a client reaches the step."""
        self._answers[step].extend(answers)

    def hang_up(self, farewell=None):
        """Close every open connection, as a server does with idle ones."""
        self._call(self._hang_up(farewell))

    async def handle_EHLO(self, server, session, envelope, hostname, responses):  # noqa: N802
        if reply := await self._play(server, self._answer("EHLO", hostname)):
            return [reply]
        session.host_name = hostname
        return [responses[0], *(["250-PIPELINING"] if self._pipelining else []), *responses[1:]]

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if self._login and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if reply := await self._play(server, self._answer("MAIL", address)):
            return reply
        envelope.mail_from = address
        envelope.mail_options.extend(options)
        return "250 2.1.0 Ok"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        reply = await self._play(server, self._answer("RCPT", address)) or "250 2.1.5 Ok"
        if reply.startswith("2"):
            envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        received = Received(
            envelope.mail_from,
            envelope.rcpt_tos,
            envelope.content,
            envelope.mail_options,
            encrypted,
        )
        answer = self._answer("DOT", received)
        if not (isinstance(answer, str) and answer.startswith(("4", "5"))):
            self.messages.append(received)
        return await self._play(server, answer) or f"250 2.0.0 Ok: queued as {len(self.messages)}"

    def _answer(self, step, value):
        if self._answers[step]:
            return self._answers[step].popleft()
        return self.script(step, value) if self.script else None

    async def _play(self, connection, answer):
        if isinstance(answer, Stall):
            await asyncio.sleep(answer.seconds)
            return None
        if answer is DROP:
            connection.transport.abort()
            raise asyncio.CancelledError
        return answer

    def _authenticate(self, server, session, envelope, mechanism, offered):
        self.logins.append((offered.login.decode(), offered.password.decode()))
        refusal = self._answer("AUTH", None)
        success = not refusal and self.logins[-1] == self._login
        return AuthResult(success=success, handled=False, message=refusal)

    async def _hang_up(self, farewell):
        for connection in list(self._open):
            if farewell:
                connection.transport.write(f"{farewell}\r\n".encode())
            connection.transport.close()
        await asyncio.sleep(0)

    async def _stop(self, listener):
        listener.close()
        for connection in list(self._open):
            connection.transport.abort()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)


class _Connection(SMTP):
    """The steps for which aiosmtpd has no hook."""

    _greeted = False

    def connection_made(self, transport):
        # This is called again after STARTTLS.
        self.event_handler.connections += self not in self.event_handler._open
        self.event_handler._open.add(self)
        super().connection_made(transport)

    def connection_lost(self, error):
        self.event_handler._open.discard(self)
        super().connection_lost(error)

    def data_received(self, data):
        self.event_handler.packets.append(data)
        super().data_received(data)

    async def push(self, status):
        if not self._greeted:
            self._greeted = True
            status = await self._scripted("CONNECT") or status
        await super().push(status)

    async def smtp_DATA(self, arg):  # noqa: N802
        if reply := await self._scripted("DATA"):
            await self.push(reply)
        else:
            await super().smtp_DATA(arg)

    async def _scripted(self, step):
        return await self.event_handler._play(self, self.event_handler._answer(step, None))


@contextmanager
def smtp_server(
    script=None, *, tls=None, certified="127.0.0.1", login=None, pipelining=True, port=0, **options
):
    """Run a `ScriptedServer` in a thread.

    `tls` is "starttls" or "implicit", with a certificate for the address `certified`. `login` is
    the (user name, password) to insist on. Other options go to `aiosmtpd.smtp.SMTP`.
    """
    server = ScriptedServer(script, login, pipelining)
    loop = server._loop
    with tempfile.TemporaryDirectory() as folder:
        context = None
        if tls:
            server.ca_file = Path(folder, "server.pem")
            server.ca_file.write_bytes(self_signed(certified))
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(server.ca_file)
        settings = {
            "hostname": "smtp.test",
            "enable_SMTPUTF8": True,
            "tls_context": context if tls == "starttls" else None,
            "authenticator": server._authenticate,
            "auth_require_tls": tls == "starttls",
        } | options
        listener = loop.run_until_complete(
            loop.create_server(
                lambda: _Connection(server, loop=loop, **settings),
                "127.0.0.1",
                port,
                ssl=context if tls == "implicit" else None,
            )
        )
        server.port = listener.sockets[0].getsockname()[1]
        server.url = f"{'smtps' if tls == 'implicit' else 'smtp'}://127.0.0.1:{server.port}"
        server.url += f"?ca_file={server.ca_file}" if tls else ""
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server._call(server._stop(listener))
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


def self_signed(address):
    """A key and its certificate, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=smtp.test")
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)
