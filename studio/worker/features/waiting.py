"""How long due jobs have been waiting, which shows that workers have died or fallen behind."""

import time

from studio.worker.drivers.protocol import CONTROLS, Driver
from studio.worker.errors import NoQueueError
from studio.worker.features import pausing


def waits(driver: Driver) -> dict[str, float]:
    """Seconds for which each named queue's oldest due job has waited. Paused mail is left out."""
    try:
        pauses, names = pausing.paused(driver.notes(CONTROLS)), driver.queues()
    except NoQueueError:
        return {}
    seconds = {}
    for name in sorted(names):
        skip = pausing.tenants_to_skip(pauses, name)
        due = None if skip is None else driver.oldest_due(name, skip)
        seconds[name] = 0.0 if due is None else max(time.time() - due, 0.0)
    return seconds
