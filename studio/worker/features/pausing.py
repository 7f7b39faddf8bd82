"""Pausing a named queue, a tenant, or a tenant within a queue."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from studio.worker.drivers.protocol import CONTROLS
from studio.worker.features.notes import Notes
from studio.worker.jobs.job import check_queue_name, check_text


@dataclass(frozen=True, slots=True)
class Scope:
    """Some of a store's jobs. None stands for every queue, or every tenant."""

    queue: str | None = None
    tenant: str | None = None

    def __post_init__(self) -> None:
        if self.queue is not None:
            check_queue_name(self.queue)
        if self.tenant is not None:
            check_text("tenant", self.tenant)

    def __str__(self) -> str:
        parts = [self.tenant and f"tenant {self.tenant}", self.queue and f"queue {self.queue}"]
        return " in ".join(filter(None, parts)) or "all mail"

    def covers(self, queue: str, tenant: str | None) -> bool:
        return self.queue in (None, queue) and self.tenant in (None, tenant)

    def to_json(self) -> str:
        return json.dumps([self.queue, self.tenant])


def pause(notes: Notes, scope: Scope, *, name: str = "", keep: float | None = None) -> None:
    """A pause with a `name` is apart from the operator's own pause of the same scope."""
    notes.put(CONTROLS, _key(scope, name), scope.to_json(), keep)


def resume(notes: Notes, scope: Scope, *, name: str = "") -> bool:
    was_paused = notes.get(CONTROLS, _key(scope, name)) is not None
    if was_paused:
        notes.update(CONTROLS, {_key(scope, name): None})
    return was_paused


def paused(controls: Mapping[str, str]) -> list[Scope]:
    texts = {text for key, text in controls.items() if key.startswith("pause ")}
    return [Scope(*json.loads(text)) for text in sorted(texts)]


def tenants_to_skip(pauses: Iterable[Scope], queue: str) -> set[str] | None:
    """The paused tenants of a named queue, or None if all of it is paused."""
    tenants = [scope.tenant for scope in pauses if scope.queue in (None, queue)]
    return None if None in tenants else set(filter(None, tenants))


def _key(scope: Scope, name: str) -> str:
    return f"pause {name or hashlib.sha256(scope.to_json().encode()).hexdigest()[:32]}"
