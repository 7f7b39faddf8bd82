"""The circuit breaker of one transport. No I/O happens here.

A refusal that is about the server, the account or a sender opens the circuit for that mail. After
each pause one message probes the transport, and a success closes the circuit.

Other refusals could be about the address or about the account, and only the fate of other mail can
tell. A streak of them, or one that may be wider, opens the circuit for the refused messages alone,
the suspects. Untried mail still goes at once. If a suspect then gets through, the account was at
fault. If other mail overtakes a suspect and it is refused again, the fault is its own.
"""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from studio.mail.delivery import About, DeliveryError, Failure, masked
from studio.mail.message import Message
from studio.mail.transports.wording import may_hold_for_others

STREAK_OF_REFUSALS = 5
#: Shorter, since each lost reply leaves a message in doubt.
STREAK_OF_LOST_REPLIES = 3
LONGEST_PAUSE = 300.0
#: Bounds the memory. Further refused messages wait too, but each is tried after every pause.
MAX_SUSPECTS = 200_000

#: The mail that an outage holds back, if it is not one sender's.
ALL_MAIL, SUSPECTS = "", "suspects"

_NUMBERED_WORD = re.compile(r"\S*\d\S*")


@dataclass(eq=False)
class Streak:
    """Failures with no success since the first. Times are `time.monotonic`."""

    since: float
    message_ids: set[str] = field(default_factory=set)
    #: It grew long enough to open the circuit, so its messages may not have been at fault.
    opened_circuit: bool = False


@dataclass(slots=True)
class Outage:
    """A time for which the circuit is open. Times are `time.monotonic`."""

    #: `ALL_MAIL`, `SUSPECTS` or a sender's address.
    scope: str
    error: DeliveryError
    since: float
    until: float = 0.0
    #: The ids of the messages that were refused.
    suspects: set[str] = field(default_factory=set)
    probed: set[str] = field(default_factory=set)
    #: Held by the message that is probing.
    probing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def remaining(self) -> float:
        return max(self.until - time.monotonic(), 0.0)


class CircuitBreaker:
    """`changed(outage, is_open)` is called when an outage starts, is prolonged or ends."""

    def __init__(self, first_pause: float, changed: Callable[[Outage, bool], object]) -> None:
        #: By scope.
        self.outages: dict[str, Outage] = {}
        self._first_pause = first_pause
        self._changed = changed
        #: By scope, and by whether the message is in doubt.
        self._streaks: dict[tuple[str, bool], Streak] = {}
        #: The suspects that other mail has overtaken, and when the last suspect is due again.
        self._overtaken: set[str] = set()
        self._suspects_due = 0.0
        #: Those that were overtaken once, after a pause in which a quota may have been renewed.
        self._overtaken_late: set[str] = set()
        self._refused_at = 0.0
        #: The suspects that are still to go after the account turned out to be at fault.
        self._cleared: set[str] = set()
        #: The last outage of suspects, and when it ended.
        self._ended: tuple[Outage, float] | None = None
        self._lock = threading.Lock()

    def outage_for(self, message: Message) -> Outage | None:
        outages = (
            outage
            for outage in self._outages_near(message)
            if outage.scope != SUSPECTS or message.message_id in outage.suspects
        )
        return max(outages, key=lambda outage: outage.until, default=None)

    def delay(self, outage: Outage) -> float:
        """Seconds before a message that met the outage should be tried again."""
        if outage.scope != SUSPECTS:
            return outage.remaining
        now = time.monotonic()
        delay = outage.remaining or self._next_pause(outage, now)
        self._suspects_due = max(self._suspects_due, now + delay)
        return delay

    def awaits_suspects(self) -> bool:
        """Whether messages are about to come back for the try that decides their fate."""
        return bool(self._overtaken) and time.monotonic() < self._suspects_due + self._first_pause

    def succeeded(self, message: Message, started: float) -> None:
        """A send that was under way before the trouble began proves nothing."""
        self._cleared.discard(message.message_id)
        if not (self.outages or self._streaks or self._overtaken or self._overtaken_late):
            return
        with self._lock:
            self._streaks = {key: s for key, s in self._streaks.items() if s.since > started}
            ended = [outage for outage in self._outages_near(message) if outage.since <= started]
            for outage in ended:
                suspects = self.outages.pop(outage.scope).suspects
                if started - self._refused_at < self._first_pause:
                    self._overtaken |= suspects
                else:
                    self._overtaken |= suspects & self._overtaken_late
                    self._overtaken_late ^= suspects
                if outage.scope == SUSPECTS:
                    self._ended = outage, time.monotonic()
            if message.message_id in self._overtaken or message.message_id in self._overtaken_late:
                self._cleared = self._overtaken | self._overtaken_late
                self._overtaken, self._overtaken_late, self._ended = set(), set(), None
        for outage in ended:
            self._changed(outage, False)

    def failed(self, message: Message, error: DeliveryError, started: float) -> Outage | None:
        """The outage that the error belongs to. Before there is one, it may join a streak."""
        if error.about in (About.RECIPIENT, About.MESSAGE, About.BATCH):
            return None
        now, scope = time.monotonic(), _scope(message, error)
        is_lost = error.failure is Failure.UNKNOWN
        is_impersonal = (
            is_lost or error.retry_after or error.about in (About.SERVER, About.CONNECTIONS)
        )
        suspect = None if is_impersonal else message.message_id
        with self._lock:
            # If untried mail is being refused too, a quota may have run out again.
            if suspect in self._overtaken and not (self.outages or self._streaks):
                self._overtaken.remove(suspect)
                self._overtaken_late.discard(suspect)
                return None
            self._refused_at = now
            if scope == SUSPECTS and self._ended and started < self._ended[1]:
                # It was under way while other mail went through, so it starts no new streak.
                self._overtaken.add(message.message_id)
                return self._ended[0]
            if not (outage := self.outages.get(scope)):
                outage = Outage(scope, error, now)
                if error.about is About.UNCLEAR and not error.retry_after:
                    streak = self._streaks.setdefault((scope, is_lost), Streak(now))
                    streak.message_ids.add(message.message_id)
                    enough = STREAK_OF_LOST_REPLIES if is_lost else STREAK_OF_REFUSALS
                    may_be_wider = may_hold_for_others(error.reason)
                    is_doubted = may_be_wider or suspect in self._overtaken_late
                    if len(streak.message_ids) < enough and not is_doubted:
                        error.streak = streak
                        return None
                    streak.opened_circuit = True
                    outage.suspects |= streak.message_ids
                    if error.failure is Failure.THROTTLED:
                        # Or a whole backlog would be offered each time that a rate is reached.
                        outage.suspects |= self._cleared
                self.outages[scope] = outage
            if suspect and _says_nothing_new(outage, suspect, error):
                return outage
            if not self._pause(outage, error, now):
                return outage
        self._changed(outage, True)
        return outage

    def _outages_near(self, message: Message) -> list[Outage]:
        scopes = ALL_MAIL, SUSPECTS, message.sender.email
        return list(filter(None, map(self.outages.get, scopes)))

    def _next_pause(self, outage: Outage, now: float) -> float:
        """Each is as long as all before it."""
        return min(max(now - outage.since, self._first_pause), LONGEST_PAUSE)

    def _pause(self, outage: Outage, error: DeliveryError, now: float) -> bool:
        """Start the next pause, unless one is running."""
        if now < outage.until and now + error.retry_after < outage.until + self._first_pause:
            outage.until = max(outage.until, now + error.retry_after)
            return False
        outage.error = error
        outage.until = now + max(self._next_pause(outage, now), error.retry_after)
        if outage.scope != SUSPECTS:
            outage.probed = set()
        return True


def _scope(message: Message, error: DeliveryError) -> str:
    if error.about is About.SENDER:
        return message.sender.email
    # A server that stops answering would cost each untried message a timeout.
    is_silent = isinstance(error.__cause__, TimeoutError)
    is_ambiguous = error.about is About.UNCLEAR and not (error.retry_after or is_silent)
    return SUSPECTS if is_ambiguous and error.failure is not Failure.UNKNOWN else ALL_MAIL


def _says_nothing_new(outage: Outage, suspect: str, error: DeliveryError) -> bool:
    """Note the refusal. True: it starts no pause, so that the next message can probe at once.

    Otherwise a message that is refused for its own fault, and is always first in line, would keep
    the circuit open for ever.
    """
    was_suspect, has_probed = suspect in outage.suspects, suspect in outage.probed
    if len(outage.suspects) < MAX_SUSPECTS:
        outage.suspects.add(suspect)
    if not (was_suspect and outage.until):
        return False
    outage.probed.add(suspect)
    if outage.scope == SUSPECTS:
        return has_probed or _gist(error) != _gist(outage.error)
    return not has_probed


def _gist(error: DeliveryError) -> str:
    """The reply's code and words, without the ids and times that differ from reply to reply."""
    return error.reason[:3] + _NUMBERED_WORD.sub("", masked(error.reason))
