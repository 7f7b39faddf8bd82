"""Header lines that stay one header, whatever text they are given.

`email.policy.SMTP` is not used: it corrupts some multilingual subjects, lets an encoded word
add a header, and encodes a long List-Unsubscribe, which mailbox providers then ignore.
"""

import re
from binascii import b2a_base64
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from studio.mail.addresses import CONTROL, Address, parse_addresses, quoted_name, split_addresses
from studio.mail.errors import InvalidMessageError

MAX_LINE = 998
#: RFC 2047's limit for a line that holds an encoded word.
FOLD_AT = 76

#: Headers that are written from a message's own fields, and what to set instead.
RESERVED = {
    "from": "the sender",
    "to": "`to`",
    "cc": "`cc`",
    "bcc": "`bcc`",
    "reply-to": "`reply_to`",
    "subject": "the subject",
    "mime-version": None,
    "content-type": None,
    "content-transfer-encoding": None,
}
ADDRESS_HEADERS = {
    *("from", "to", "cc", "reply-to", "sender", "errors-to", "mail-followup-to"),
    *("disposition-notification-to", "return-receipt-to"),
    *("resent-from", "resent-sender", "resent-to", "resent-cc"),
}
_OF_BRACKETS = re.compile("list-.*|message-id|references|in-reply-to|content-id|archived-at")
_NAME = re.compile(r"[!-9;-~]{1,76}")
_FOLDING_POINT = re.compile(r"(?<=\S) (?=\S)")
_PRINTABLE_ASCII = "".join(map(chr, range(0x21, 0x7F)))


def check_headers(headers: Mapping[str, str]) -> None:
    """Raise `InvalidMessageError` unless each of these custom headers can be sent."""
    for name, value in headers.items():
        custom_header(name, value)


def custom_header(name: str, value: str) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        rule = "A header's name must be up to 76 ASCII characters, with no space or colon"
        raise InvalidMessageError(f"{rule}.", f"{rule}, and {name!r} is not.")
    kind = name.lower()
    if kind in RESERVED:
        advice = f"Set {RESERVED[kind]} instead." if RESERVED[kind] else "Remove it."
        raise InvalidMessageError(f"{name} cannot be a custom header. {advice}")
    if not isinstance(value, str):
        raise InvalidMessageError(f"The {name} header must be text, not {type(value).__name__}.")
    value = value.strip()
    if CONTROL.search(value):
        raise InvalidMessageError(f"The {name} header holds a line break or a control character.")
    if kind in ADDRESS_HEADERS:
        return address_header(name, parse_addresses(split_addresses(value)))
    if _OF_BRACKETS.fullmatch(kind):
        return _folded(name, _bracketed_words(value, FOLD_AT - len(name) - 2))
    return text_header(name, value)


def text_header(name: str, text: str) -> str:
    if _is_plain(text):
        words = _FOLDING_POINT.split(text)
        if len(name) + 2 + max(map(len, words)) <= MAX_LINE:
            return _folded(name, words)
    return _folded(name, _encoded_words(text, FOLD_AT - len(name) - 2))


def address_header(name: str, addresses: Iterable[Address]) -> str:
    words: list[str] = []
    for address in addresses:
        if words:
            words[-1] += ","
        if not address.name:
            words.append(address.email)
        elif _is_plain(address.name):
            words += [quoted_name(address.name), f"<{address.email}>"]
        else:
            first_width = FOLD_AT - 1 if words else FOLD_AT - len(name) - 2
            words += [*_encoded_words(address.name, first_width), f"<{address.email}>"]
    return _folded(name, words)


def name_parameter(filename: str) -> str:
    """For Content-Type. No standard allows encoded words here, but older Outlooks need them."""
    if not _is_quotable(filename):
        filename = "\r\n ".join(_encoded_words(filename, FOLD_AT - len(' name=""')))
    return f';\r\n name="{filename}"'


def filename_parameter(filename: str) -> str:
    """For Content-Disposition, on a line of its own or on several as RFC 2231 has it."""
    if _is_quotable(filename):
        return f';\r\n filename="{filename}"'
    pieces = [quote(piece, safe="") for piece in _utf8_pieces(filename, 18, 20)]
    if len(pieces) == 1:
        return f";\r\n filename*=utf-8''{pieces[0]}"
    pieces[0] = f"utf-8''{pieces[0]}"
    return "".join(f";\r\n filename*{index}*={piece}" for index, piece in enumerate(pieces))


def _is_quotable(filename: str) -> bool:
    return _is_plain(filename) and not re.search(r'["\\]', filename)


def _is_plain(text: str) -> bool:
    """Whether a reader would see this text unchanged if it were not encoded."""
    return text.isascii() and text.isprintable() and "=?" not in text


def _bracketed_words(value: str, first_width: int) -> Iterator[str]:
    """Programs read what is in angle brackets, and they do not decode encoded words."""
    for index, piece in enumerate(re.split(r"(<[^<>]*>,?)", value)):
        if index % 2:
            yield quote(piece, safe=_PRINTABLE_ASCII)
        elif piece.isascii() and "=?" not in piece:
            yield from piece.split()
        else:
            yield from _encoded_words(piece.strip(), first_width)


def _encoded_words(text: str, first_width: int) -> list[str]:
    # A word spends 12 characters on its frame, and 4 on each 3 bytes.
    first_size = max((first_width - 12) // 4 * 3, 4)
    return [
        f"=?utf-8?b?{b2a_base64(piece, newline=False).decode()}?="
        for piece in _utf8_pieces(text, first_size, 45)
    ]


def _utf8_pieces(text: str, first_size: int, size: int) -> Iterator[bytes]:
    """The text as UTF-8, cut only between characters."""
    data = text.encode()
    start, end = 0, first_size
    while start < len(data):
        while end < len(data) and data[end] & 0xC0 == 0x80:
            end -= 1
        yield data[start:end]
        start, end = end, end + size


def _folded(name: str, words: Iterable[str]) -> str:
    lines = [f"{name}:"]
    for index, word in enumerate(words):
        # Some parsers read a fold before the first word as a space in the value.
        if index and len(lines[-1]) + 1 + len(word) > FOLD_AT:
            lines.append("")
        lines[-1] += f" {word}"
    if max(map(len, lines)) > MAX_LINE:
        raise InvalidMessageError(
            f"The {name} header does not fit in a line of {MAX_LINE} characters. Shorten it."
        )
    return "\r\n".join(lines) + "\r\n"
