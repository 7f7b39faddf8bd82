"""When a transport rests, and when it is tried again. No I/O happens here.

A refusal that is about the server, the account or a sender starts a rest at once. One whose words
do not say starts it when several different recipients get it in a run. After each pause one
message probes the transport, and a success ends the rest.

The messages that were refused during a rest are its suspects. If one is refused again after others
have gone through, the fault is its own, and it starts no further rest.
"""

import re
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from studio.mail.delivery import About, DeliveryError, Failure, masked
from studio.mail.message import Message

RUN_OF_REFUSALS = 5
#: Shorter, since each lost reply leaves a message in doubt.
RUN_OF_LOST_REPLIES = 3
LONGEST_PAUSE = 300.0

_NUMBERED_WORD = re.compile(r"\S*\d\S*")


@dataclass(eq=False)
class RefusalRun:
    """Refusals in the same words, with no success since the first. Times are `time.monotonic`."""

    since: float
    recipients: set[tuple[str, ...]] = field(default_factory=set)
    messages: set[str] = field(default_factory=set)
    #: The run grew long enough to start a rest, so its refusals were not the messages' fault.
    ended_in_rest: bool = False


@dataclass(slots=True)
class Rest:
    """A transport's time off, for all mail or for one sender's. Times are `time.monotonic`."""

    #: Empty for all mail.
    sender: str
    error: DeliveryError
    since: float
    until: float = 0.0
    suspects: set[str] = field(default_factory=set)
    #: The suspects that have probed since the last pause.
    probed: set[str] = field(default_factory=set)
    #: Held by the message that is probing.
    probing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def remaining(self) -> float:
        return max(self.until - time.monotonic(), 0.0)


class Health:
    """Learns from each send through one transport. `changed` is called with each rest that starts,
    is prolonged or ends."""

    def __init__(self, first_pause: float, changed: Callable[[Rest, bool], object]) -> None:
        #: By sender.
        self.rests: dict[str, Rest] = {}
        self._first_pause = first_pause
        self._changed = changed
        self._runs: dict[tuple[Failure, str, str], RefusalRun] = {}
        self._former_suspects: deque[str] = deque(maxlen=10_000)
        self._lock = threading.Lock()

    def rest_for(self, message: Message) -> Rest | None:
        rests = filter(None, map(self.rests.get, ("", message.sender.email)))
        return max(rests, key=lambda rest: rest.until, default=None)

    def succeeded(self, message: Message, started: float) -> None:
        """A send that was under way before the trouble began proves nothing."""
        if not (self.rests or self._runs):
            return
        with self._lock:
            self._runs = {words: run for words, run in self._runs.items() if run.since > started}
            rests = filter(None, map(self.rests.get, ("", message.sender.email)))
            ended = [self.rests.pop(rest.sender) for rest in rests if rest.since <= started]
            for rest in ended:
                self._former_suspects += rest.suspects
        for rest in ended:
            self._changed(rest, False)

    def failed(self, message: Message, error: DeliveryError) -> Rest | RefusalRun | None:
        """The rest that the error belongs to, or else the run that may yet lead to one."""
        if error.about in (About.RECIPIENT, About.MESSAGE, About.BATCH):
            return None
        now = time.monotonic()
        sender = message.sender.email if error.about is About.SENDER else ""
        is_impersonal = bool(
            error.about in (About.SERVER, About.CONNECTIONS)
            or error.failure is Failure.UNKNOWN
            or error.retry_after
        )
        with self._lock:
            if not (rest := self.rests.get(sender)):
                is_to_blame = not is_impersonal and message.message_id in self._former_suspects
                suspects = set()
                if error.about is About.UNCLEAR and not error.retry_after:
                    run = self._extend_run(message, error, is_to_blame, now)
                    if not run.ended_in_rest:
                        return run
                    suspects = run.messages
                elif is_to_blame:
                    return None
                rest = self.rests[sender] = Rest(sender, error, now, suspects=suspects)
            if not self._pause(rest, None if is_impersonal else message.message_id, error, now):
                return rest
        self._changed(rest, True)
        return rest

    def _extend_run(
        self, message: Message, error: DeliveryError, is_to_blame: bool, now: float
    ) -> RefusalRun:
        # The codes come first. Later numbers are ids and times, which differ from reply to reply.
        words = _NUMBERED_WORD.sub("", masked(error.reason))
        key = error.failure, error.reason[:3], words
        run = self._runs.setdefault(key, RefusalRun(now))
        run.messages.add(message.message_id)
        if not is_to_blame:
            run.recipients.add(message.recipients)
        enough = RUN_OF_LOST_REPLIES if error.failure is Failure.UNKNOWN else RUN_OF_REFUSALS
        run.ended_in_rest = len(run.recipients) >= enough
        return run

    def _pause(self, rest: Rest, suspect: str | None, error: DeliveryError, now: float) -> bool:
        """Start the next pause, each as long as all before it, unless it is too early for one."""
        if suspect:
            # Suspects cannot keep other mail from its turn to probe: each goes once for free.
            is_free = rest.until and suspect in rest.suspects and suspect not in rest.probed
            rest.suspects.add(suspect)
            if is_free:
                rest.probed.add(suspect)
                return False
        if now < rest.until and now + error.retry_after < rest.until + self._first_pause:
            rest.until = max(rest.until, now + error.retry_after)
            return False
        pause = min(max(now - rest.since, self._first_pause), LONGEST_PAUSE)
        rest.error, rest.until, rest.probed = error, now + max(pause, error.retry_after), set()
        return True
