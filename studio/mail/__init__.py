"""From a rendered email to a mail server. Test-send and the worker share all of it.

Every error is a `MailError`. Its `summary` is safe to log; `str(error)` may quote an address.
"""

from studio.mail.addresses import (
    Address,
    Addresses,
    parse_address,
    parse_addresses,
    split_addresses,
)
from studio.mail.delivery import (
    About,
    Delivery,
    DeliveryError,
    Failure,
    Refusal,
    Transport,
    UnreachableError,
)
from studio.mail.errors import (
    AddressError,
    InvalidMessageError,
    MailError,
    TooManyRecipientsError,
    TransportUrlError,
)
from studio.mail.headers import check_headers
from studio.mail.message import Attachment, Message, unsubscribe_headers
from studio.mail.mime import build_mime, preview_eml
from studio.mail.testsend import dead_urls, send_test
from studio.mail.transports.failover import CircuitOpenError, Failover, TransportSource
from studio.mail.transports.smtp.connection import SmtpConnection
from studio.mail.transports.smtp.server import SmtpServer
from studio.mail.transports.table import TRANSPORTS, open_transport

__all__ = [
    "TRANSPORTS",
    "About",
    "Address",
    "AddressError",
    "Addresses",
    "Attachment",
    "CircuitOpenError",
    "Delivery",
    "DeliveryError",
    "Failover",
    "Failure",
    "InvalidMessageError",
    "MailError",
    "Message",
    "Refusal",
    "SmtpConnection",
    "SmtpServer",
    "TooManyRecipientsError",
    "Transport",
    "TransportSource",
    "TransportUrlError",
    "UnreachableError",
    "build_mime",
    "check_headers",
    "dead_urls",
    "open_transport",
    "parse_address",
    "parse_addresses",
    "preview_eml",
    "send_test",
    "split_addresses",
    "unsubscribe_headers",
]
