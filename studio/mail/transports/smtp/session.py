"""One socket to an SMTP server: greeted, encrypted, logged in, and ready for commands.

`smtplib` is not used: it cannot pipeline, takes only ASCII passwords, and does not tell whether
a connection was lost before the final dot or after it.
"""

import inspect
import re
import selectors
import socket
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from ipaddress import ip_address

from studio.mail.delivery import About, DeliveryError, Failure, UnreachableError, one_line
from studio.mail.transports.smtp.replies import Reply, refused_at
from studio.mail.transports.smtp.server import SmtpServer

START_DATA = 354

_REPLY_LINE = re.compile(rb"([2-5][0-9][0-9])(?:([ -])(.*?))?\r?\n")
_MAX_REPLY_LINE = 8192
_MAX_REPLY_LINES = 200
#: Commands per write. Without a bound, both sides could block writing to each other.
_PIPELINE_DEPTH = 100
#: A server is distant if none of this many envelopes had its first reply sooner than this.
_DISTANCE_SAMPLES, _DISTANT_SECONDS = 3, 0.02
_WRITE_SIZE = 256 * 1024
# `select` fails on a descriptor above 1023, and Windows has nothing else.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Session:
    """Opening one raises `DeliveryError`. After that, a broken connection is an `OSError`."""

    def __init__(self, server: SmtpServer) -> None:
        self._server = server
        #: What the server offers, such as {"SIZE": "1000000", "PIPELINING": ""}.
        self.extensions: dict[str, str] = {}
        #: How many messages in a row the server has refused.
        self.refusals = 0
        self._unanswered = 0
        #: The next message's commands have been written, and their replies not read.
        self.is_ahead = False
        self._samples, self._is_near = 0, False
        try:
            self._socket = socket.create_connection((server.host, server.port), server.timeout)
        except (OSError, UnicodeError) as error:
            summary = f"Cannot connect to {server}: {describe(error)}."
            raise UnreachableError(summary) from error
        self._unread = b""
        # By its number, which stays the same when TLS wraps the socket.
        self._selector = _Selector()
        self._selector.register(self._socket.fileno(), selectors.EVENT_READ)
        try:
            self.greeting = self._start()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise _failed_to_start(server, error) from error
            raise

    def ask(self, command: str) -> Reply:
        self.write(f"{command}\r\n".encode())
        return self.read_reply()

    def ask_each(self, commands: Sequence[str]) -> Iterator[Reply]:
        """A reply per command. With PIPELINING, commands are written ahead of their replies."""
        depth = _PIPELINE_DEPTH if "PIPELINING" in self.extensions else 1
        for start in range(0, len(commands), depth):
            batch = commands[start : start + depth]
            if not self.is_ahead:
                self._write_commands(batch)
                self._time_the_reply()
            self.is_ahead, self._unanswered = False, len(batch)
            while self._unanswered:
                self._unanswered -= 1
                yield self.read_reply()

    @property
    def is_distant(self) -> bool:
        """Whether `write_ahead` is allowed, and saves enough to be worth it."""
        is_measured = self._samples == _DISTANCE_SAMPLES
        return is_measured and not self._is_near and "PIPELINING" in self.extensions

    def write_ahead(self, commands: Sequence[str]) -> None:
        """Write the commands of the next `ask_each` behind a final dot, as RFC 2920 allows.

        Replies come in order, so the next one to be read is still the answer to that dot.
        """
        if len(commands) <= _PIPELINE_DEPTH:
            self.is_ahead = True
            # Whoever reads next finds out that the connection is broken.
            with suppress(OSError):
                self._write_commands(commands)

    def write(self, data: bytes) -> None:
        # The timeout covers a whole `sendall`, and a large message may need longer than that.
        for start in range(0, len(data), _WRITE_SIZE):
            self._socket.sendall(data[start : start + _WRITE_SIZE])

    def read_reply(self, deadline: float = 0.0) -> Reply:
        """It waits for the server's timeout or, if that is later, until `deadline`."""
        lines: list[bytes] = []
        while len(lines) < _MAX_REPLY_LINES:
            if not (line := _REPLY_LINE.fullmatch(self._read_line(deadline))):
                break
            lines.append(line[3] or b"")
            if line[2] != b"-":
                return Reply(int(line[1]), b"\n".join(lines).decode(errors="replace"))
        raise ConnectionError("the server's answer is not SMTP")

    def read_verdict(self) -> Reply:
        """The reply to the final dot, for which RFC 5321 gives a server ten minutes."""
        return self.read_reply(time.monotonic() + self._server.verdict_timeout)

    def is_readable(self, within: float = 0) -> bool:
        """Whether a reply, or the end of the connection, is waiting to be read."""
        return bool(self._unread or self._selector.select(within))

    def reset(self) -> bool:
        """Get ready for another message after a refusal, if that can be done."""
        if self.is_ahead:
            return True
        with suppress(OSError):
            skipped = [self.read_reply().code for _ in range(self._unanswered)]
            # After a 354, RSET would be read as a line of the message.
            return START_DATA not in skipped and self.ask("RSET").is_positive
        return False

    def quit(self) -> None:
        with suppress(OSError):
            self._socket.settimeout(min(self._server.timeout, 1))
            if not self.is_ahead:
                self.ask("QUIT")
        self.close()

    def close(self) -> None:
        self._socket.close()

    def _write_commands(self, commands: Sequence[str]) -> None:
        self.write("".join(f"{command}\r\n" for command in commands).encode())

    def _time_the_reply(self) -> None:
        if self._samples < _DISTANCE_SAMPLES:
            self._samples += 1
            self._is_near |= self.is_readable(within=_DISTANT_SECONDS)

    def _read_line(self, deadline: float) -> bytes:
        while b"\n" not in self._unread and len(self._unread) < _MAX_REPLY_LINE:
            try:
                received = self._socket.recv(_MAX_REPLY_LINE)
            except TimeoutError:
                if time.monotonic() < deadline:
                    continue
                raise
            if not received:
                raise ConnectionError("the server closed the connection")
            self._unread += received
        line, end, self._unread = self._unread.partition(b"\n")
        return line + end

    def _start(self) -> Reply:
        # Otherwise the final dot waits for the acknowledgement of the body: 40 ms a message.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._server.tls == "implicit":
            self._encrypt()
        greeting = _expect_success(self.read_reply())
        self._say_hello()
        if self._server.tls in ("offered", "required") and "STARTTLS" in self.extensions:
            _expect_success(self.ask("STARTTLS"))
            self._encrypt()
            self._say_hello()
        elif self._server.tls == "required":
            raise self._misconfigured("does not offer STARTTLS, which the URL requires")
        if self._server.username is not None:
            self._log_in(self._server.username)
        return greeting

    def _say_hello(self) -> None:
        name = self._server.helo or _own_name(self._socket.getsockname()[0])
        reply = self.ask(f"EHLO {name}")
        if reply.code >= 500:
            reply = self.ask(f"HELO {name}")
        offers = (
            line.partition(" ") for line in _expect_success(reply).text.upper().split("\n")[1:]
        )
        self.extensions = {keyword: parameters for keyword, _, parameters in offers}

    def _encrypt(self) -> None:
        # What was read ahead came in the clear, and must not pass for the server's.
        self._unread = b""
        context = _tls_context(self._server.ca_file, self._server.cert_file, self._server.key_file)
        self._socket = context.wrap_socket(self._socket, server_hostname=self._server.host)

    def _log_in(self, username: str) -> None:
        encrypted = isinstance(self._socket, ssl.SSLSocket)
        if not (encrypted or is_loopback(self._socket.getpeername()[0])):
            raise self._misconfigured(
                "is not encrypted, so the password was not sent. Use smtps://, or a port with "
                "STARTTLS"
            )
        offered, password = self.extensions.get("AUTH", "").split(), self._server.password
        if oauth := self._server.oauth:
            if "XOAUTH2" not in offered:
                raise self._misconfigured("offers no login by OAuth (AUTH XOAUTH2). Check the port")
            for refused in False, True:
                token = _token(oauth, refused)
                # A refusal comes as a challenge, which wants an empty line.
                answers = [f"user={username}\1auth=Bearer {token}\1\1", ""]
                if (reply := self._authenticate("XOAUTH2", answers, token)).code < 500:
                    break
        elif "PLAIN" in offered:
            reply = self._authenticate("PLAIN", [f"\0{username}\0{password}"], password)
        elif "LOGIN" in offered:
            reply = self._authenticate("LOGIN", [username, password], password)
        else:
            raise self._misconfigured(
                "offers no login by password (AUTH PLAIN or LOGIN). Check the port, or remove "
                "the credentials from the URL"
            )
        if not reply.is_positive:
            raise refused_at("login", reply)

    def _authenticate(self, mechanism: str, answers: list[str], secret: str) -> Reply:
        """The last reply, without the credentials: a server may quote what it was sent."""
        encoded = [b64encode(each.encode(errors="surrogateescape")).decode() for each in answers]
        reply = self.ask(f"AUTH {mechanism}")
        for answer in encoded:
            if reply.code == 334:
                reply = self.ask(answer)
        secrets = [*encoded, secret, self._server.username or ""]
        return Reply(reply.code, one_line(reply.text, secrets))

    def _misconfigured(self, problem: str) -> DeliveryError:
        return _needs_operator(f"{self._server} {problem}.")


def is_loopback(address: str) -> bool:
    return ip_address(address).is_loopback


def describe(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return str(getattr(error, "strerror", None) or error)


def _needs_operator(text: str) -> DeliveryError:
    return DeliveryError(Failure.NEEDS_OPERATOR, text, about=About.SERVER)


def _token(function: Callable[..., str], refused: bool) -> str:
    try:
        wants_to_know = "refresh" in inspect.signature(function).parameters
        token = function(refresh=refused) if wants_to_know else function()
    except Exception as error:
        # Its message may quote the application's own secrets.
        raise _needs_operator(f"The oauth function raised {type(error).__name__}.") from error
    if not (isinstance(token, str) and token):
        raise _needs_operator("The oauth function must return an access token, as a string.")
    return token


def _expect_success(reply: Reply) -> Reply:
    if not reply.is_positive:
        raise refused_at("connection", reply)
    return reply


def _own_name(address: str) -> str:
    """A full host name if one is set, else the address. `getfqdn` can wait seconds for DNS."""
    name = socket.gethostname()
    if re.fullmatch(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+", name):
        return name
    return f"[IPv6:{address}]" if ":" in address else f"[{address}]"


@cache
def _tls_context(
    ca_file: str | None, cert_file: str | None, key_file: str | None
) -> ssl.SSLContext:
    files = "ca_file"
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if cert_file:
            files = "cert_file or key_file"
            # Without a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(cert_file, key_file, password="")
    except OSError as error:
        summary = f"The {files} in the SMTP URL cannot be read. It must be unencrypted PEM."
        raise _needs_operator(summary) from error
    return context


def _failed_to_start(server: SmtpServer, error: OSError) -> DeliveryError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return _needs_operator(
            f"The certificate of {server} is not trusted: {error.verify_message.rstrip('.')}. "
            "Check the host name, or add ?ca_file=FILE to the URL for a private authority.",
        )
    cut_short = ssl.SSLEOFError | ssl.SSLZeroReturnError | ssl.SSLSyscallError
    if isinstance(error, ssl.SSLError) and not isinstance(error, cut_short):
        return _needs_operator(
            f"TLS with {server} failed: {error.reason}. "
            "Port 465 usually takes smtps://, and ports 587 and 25 take smtp://.",
        )
    summary = f"Cannot start a session with {server}: {describe(error)}."
    if server.port == 465 and server.tls != "implicit":
        summary += " Port 465 usually takes smtps://."
    return DeliveryError(Failure.TEMPORARY, summary, about=About.SERVER)
