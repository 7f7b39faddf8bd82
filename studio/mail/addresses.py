"""Email addresses, international ones included."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from studio.mail.errors import AddressError

MAX_LENGTH = 998

_SEVERAL = "it looks like several addresses, which must be given as a list"
_ATOM = r'[^\x00-\x20"(),.:;<>@\[\\\]]+'
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LOCAL_PART = re.compile(rf'{_ATOM}(?:\.{_ATOM})*|"(?:[ !#-;=?-\[\]-~]|\\["\\])+"')
_LABEL = r"[a-z0-9](?:[a-z0-9_-]{0,61}[a-z0-9])?"
_DOMAIN = re.compile(rf"(?:{_LABEL}\.)*(?![0-9]+$){_LABEL}|\[(?:[0-9.]+|ipv6:[0-9a-f:.]+)\]")
_COMMENTED = re.compile(r"([^()]+?)\s*\(([^()]*)\)")
_NAMED = re.compile(rf"(?:({_QUOTED})\s*|([^<>]*))<([^<>]*)>")
_LIST_ITEM = re.compile(rf"(?:{_QUOTED}|\([^()]*+\)|[^,;\r\n])+")
#: What has no place in a line of text: control characters, line breaks, halves of surrogate pairs.
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Address:
    """A checked address. `parse_address(str(address))` gives it back.

    `Address(user.email, user.name)` is the safe way to use a name that someone typed.
    """

    #: `local@domain`, with the domain in lower case and in its ASCII form.
    email: str
    name: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "email", _checked(self.email.strip()))
        if self.name == "":
            return
        object.__setattr__(self, "name", re.sub(r"[ \t\r\n]+", " ", self.name).strip())
        if CONTROL.search(self.name):
            raise _invalid(self.name, "the name holds a control character")
        if len(self.name) > 256:
            raise _invalid(self.name, "the name is longer than 256 characters")

    def __str__(self) -> str:
        return f"{quoted_name(self.name)} <{self.email}>" if self.name else self.email


#: One address or several. Each string is one address.
Addresses = str | Address | Iterable[str | Address]


def parse_address(address: str | Address) -> Address:
    """Read `ada@example.com` or `Ada Lovelace <ada@example.com>`, or raise `AddressError`.

    A string is never read as a list, so a comma in a user's name cannot add a recipient.
    """
    if isinstance(address, Address):
        return address
    if not isinstance(address, str):
        raise AddressError(f"An address must be a string, not {type(address).__name__}.")
    text = address.strip()
    if len(text) > MAX_LENGTH:
        raise _invalid(text, f"it is longer than {MAX_LENGTH} characters")
    if CONTROL.search(text):
        raise _invalid(text, "it holds a line break or another control character")
    comment = ""
    if text.endswith(")") and (commented := _COMMENTED.fullmatch(text)):
        # The old way to give a name: `ada@example.com (Ada)`.
        text, comment = commented[1], decoded_words(commented[2])
    named = text.endswith(">") and _NAMED.fullmatch(text)
    if not named:
        return Address(text, comment)
    quoted, bare, email = named.groups()
    if quoted:
        return Address(email, re.sub(r"\\(.)", r"\1", quoted[1:-1]))
    if "@" in bare and re.search("[,;]", bare):
        raise _invalid(text, _SEVERAL)
    return Address(email, decoded_words(bare))


def decoded_words(text: str) -> str:
    """Header text as a reader sees it, with words such as `=?utf-8?q?Zo=C3=AB?=` decoded."""
    if "=?" not in text:
        return text
    from email.policy import default

    return str(default.header_factory("unstructured", text))


def parse_addresses(addresses: Addresses | None) -> tuple[Address, ...]:
    if not addresses:
        return ()
    if isinstance(addresses, str) or not isinstance(addresses, Iterable):
        return (parse_address(addresses),)
    return tuple(map(parse_address, addresses))


def split_addresses(typed: str) -> list[str]:
    """The items of a list that a person typed, with commas, semicolons or blanks between them."""
    if len(typed) > 10 * MAX_LENGTH:
        raise _invalid(typed, f"the list is longer than {10 * MAX_LENGTH} characters")
    items: list[str] = []
    for item in _LIST_ITEM.findall(typed):
        words = item.split()
        is_bare = all("@" in word for word in words) and not re.search('["<]', item)
        items += words if is_bare else [item.strip()]
    return items


def quoted_name(name: str) -> str:
    """The name, in quotes if it holds punctuation that means something in a header."""
    if not re.search(r'[()<>\[\]:;@\\,."]|=\?', name):
        return name
    return '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'


# An address is checked several times on its way into a queue, and again on its way out.
@lru_cache(maxsize=256)
def _checked(email: str) -> str:
    local, at, domain = email.rpartition("@")
    if len(email) > MAX_LENGTH:
        raise _invalid(email, f"it is longer than {MAX_LENGTH} characters")
    if not (local and at and domain):
        raise _invalid(email, "it should look like name@example.com")
    local = unicodedata.normalize("NFC", local)
    if not (_LOCAL_PART.fullmatch(local) and local.isprintable()):
        raise _invalid(email, _SEVERAL if "@" in local else "the part before the @ is malformed")
    # Some mail software decodes this even in an address, and would deliver to another one.
    if "?=" in local.partition("=?")[2]:
        raise _invalid(email, "the part before the @ looks like an encoded word")
    ascii_domain = _ascii_domain(domain)
    if ascii_domain is None:
        raise _invalid(email, "the part after the @ is not a domain name")
    checked = f"{local}@{ascii_domain}"
    if len(checked.encode()) > 254:
        raise _invalid(email, "it is longer than the 254 bytes that SMTP allows")
    return checked


@lru_cache(maxsize=1024)
def _ascii_domain(domain: str) -> str | None:
    if not domain.isascii():
        # The standard library's codec follows the 2003 rules, which turn faß into fass.
        import idna

        try:
            domain = idna.encode(domain, uts46=True).decode()
        except UnicodeError:
            return None
    domain = domain.lower()
    return domain if _DOMAIN.fullmatch(domain) else None


def _invalid(text: str, reason: str) -> AddressError:
    shown = text if len(text) <= 100 else text[:100] + "…"
    return AddressError(
        f"An address is not valid: {reason}.", f"{shown!r} is not a valid address: {reason}."
    )
