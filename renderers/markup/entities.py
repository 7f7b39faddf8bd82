"""Reading HTML's character references."""

import html
import re

# Python refuses to read a very long number. Eight digits are past the last character already.
_LONG_NUMBER = re.compile(r"&#(?=[0-9]{9})0*([0-9]{1,8})[0-9]*+")


def unescape(text: str) -> str:
    """`html.unescape`, for any text at all."""
    return html.unescape(_LONG_NUMBER.sub(r"&#\1", text)) if "&" in text else text
