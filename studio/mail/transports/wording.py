"""What a refusal is about, going by its words. SMTP servers and HTTP APIs use much the same ones.

Nothing is lost by words that are missing here: `breaker` judges those by what happens next.
"""

import re
from collections.abc import Iterable

from studio.mail.delivery import About, DeliveryError, Failure, masked

#: The first that matches decides. Each has its failure when the server calls it permanent.
_MEANINGS = [
    (
        About.SENDER,
        Failure.NEEDS_OPERATOR,
        r"sender (address )?(is )?(rejected|not |unknown|denied|verif)|send ?as ?denied|5\.7\.60\b"
        r"|(not|n't|un) ?verified|sender (signature|identity|domain)|invalid.sender"
        r"|^\d+ [45]\.1\.[78]\b|not (authori[sz]ed|allowed|permitted) to send (as|(\w+ )?from)",
    ),
    (
        About.CONNECTIONS,
        Failure.THROTTLED,
        r"too many (\w+ ){0,2}(connections|sessions)|(concurrent|simultaneous) (\w+ )?connections"
        r"|connection (count )?limit|^432 4\.3\.2\b",
    ),
    # Microsoft 365 speaks of full mailboxes when it limits the account.
    (About.ACCOUNT, Failure.THROTTLED, r"QuotaExceededException|sender throttled"),
    (
        About.RECIPIENT,
        Failure.PERMANENT,
        r"^\d+ ([45]\.1\.([1-36]|10)|[45]\.2\.2|5\.2\.1)\b|gr[ae]y.?list|receiving mail"
        r"|(no such|unknown|invalid|inactive|unrouteable) (local )?(user|mailbox|recipient|address)"
        r"|(user|mailbox|recipient|address) (\S+ )?(is )?(unknown|full|not found"
        r"|over quota|does not exist|doesn't exist)|no mailbox|mailbox quota|suppression list"
        r"|invalid \W?(to|cc|bcc)\W|\b(to|cc|bcc)\W{0,2} parameter is not a valid address",
    ),
    (
        About.MESSAGE,
        Failure.PERMANENT,
        r"^\d+ (5\.3\.4|5\.2\.3|5\.6\.\d)\b|too (large|big)|message (size|length)|virus|malware",
    ),
    (
        About.ACCOUNT,
        Failure.THROTTLED,
        r"throttl|\brate\b|ratelimit|too (fast|quickly)|slow down|quota|credits"
        r"|too many (\w+ )?(messages|e?mails|requests)|^\d+ ([45]\.7\.28|5\.4\.5|5\.1\.90)\b"
        r"|(daily|hourly|monthly|sending|relay|messaging) (\w+ )?limit",
    ),
    (
        About.ACCOUNT,
        Failure.NEEDS_OPERATOR,
        r"relay(ing)? (access |is )?(denied|not (permitted|allowed))|unable to relay"
        r"|sending ?(\w+ ){0,2}(paused|suspended|disabled)|client host (\S+ )?(rejected|blocked)"
        r"|account ?(\w+ ){0,3}(suspended|paused|under review|pending)",
    ),
]
#: What Gmail, Microsoft 365 and Amazon SES say when they stop an account. Any other words about a
#: rate or a quota may be a recipient's.
_OF_THE_ACCOUNT = re.compile(
    r"^\d+ (5\.4\.5|5\.1\.90|4\.3\.2)\b|QuotaExceededException|Sender throttled due"
    r"|Throttling failure|Sending (paused|suspended) for this account"
)
_OF_THE_MAIL = re.compile(
    r"recipient|mailbox|\buser|address|spam|content|attachment|virus|message (rejected|refused)"
    r"|^\d+ 5\.[16]\.",
    re.IGNORECASE,
)


def stops_other_mail(about: About, words: str, sender: str) -> bool:
    """Whether a refusal that came after the recipients were named surely holds for others too."""
    if about is About.SENDER:
        return sender.lower() in addresses_in(words)
    return bool(_OF_THE_ACCOUNT.search(words))


def may_hold_for_others(words: str) -> bool:
    """Whether it hints at the sender or the account, or is final and blames nothing in the mail."""
    if interpret(words, False)[1] in (About.SENDER, About.ACCOUNT) and not addresses_in(words):
        return True
    return words.startswith("55") and not _OF_THE_MAIL.search(masked(words))


def interpret(words: str, temporary: bool) -> tuple[Failure, About]:
    # An address such as quota@example.com means nothing.
    words = masked(words)
    about, failure = next(
        ((about, failure) for about, failure, text in _MEANINGS if re.search(text, words, re.I)),
        (About.UNCLEAR, Failure.PERMANENT),
    )
    return Failure.TEMPORARY if temporary and failure is not Failure.THROTTLED else failure, about


def addresses_in(words: str) -> set[str]:
    return set(re.findall(r"[\w.+%=-]{1,64}@[\w.-]*\w", words.lower()))


def whose_address(error: DeliveryError, sender: str, recipients: Iterable[str]) -> DeliveryError:
    """A refusal that names a recipient, and not the sender, must not stop other mail.

    Amazon's sandbox, for one, says "not verified" of recipients.
    """
    named = addresses_in(error.reason)
    is_a_recipient = sender.lower() not in named and named & set(map(str.lower, recipients))
    if is_a_recipient and error.about in (About.SENDER, About.ACCOUNT):
        if (error.failure, error.about) == (Failure.NEEDS_OPERATOR, About.SENDER):
            error.failure = Failure.PERMANENT
        error.about = About.UNCLEAR
    return error
