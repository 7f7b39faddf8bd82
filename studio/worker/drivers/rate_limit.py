"""The rule by which workers share a rate. The Redis, PostgreSQL and MongoDB drivers mirror it."""


def take_turn(last: float, now: float, interval: float, patience: float) -> tuple[float, float]:
    """The wait for the turn that follows the one at `last`, and the last turn afterwards.

    A wait over `patience` leaves the turn free, and idle time earns no burst. No turn is taken
    further ahead than `patience`, so one that lies there was stored before the clock changed.
    """
    wait = 0.0 if last > now + patience else max(last + interval - now, 0.0)
    return wait, (last if wait > patience else now + wait)
