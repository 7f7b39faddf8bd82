"""Rendering an email again and again, with one more error repaired each time."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar
from weakref import WeakKeyDictionary

from renderers import Renderer, TemplateError, TemplateRenderError
from renderers.cache import Cache
from renderers.inspection import Description
from studio.samples.stand_ins import LoaderWithoutStylesheets, StandIn, StandInHelper, stand_in_for

T = TypeVar("T")
#: Changes something so that the error does not come again. False if it cannot.
Repair = Callable[[TemplateError], bool]

_MAX_REPAIRS = 200
#: No other data would spare a helper these.
_BUGS = (NotImplementedError, NameError, ImportError)
#: Each renderer's copies. They are kept, since a copy compiles every template anew.
_COPIES: WeakKeyDictionary[Renderer, Cache[Renderer]] = WeakKeyDictionary()


def is_misfit_in_link(error: TemplateError) -> bool:
    """Whether a value is there, but does not suit its part of a URL."""
    problem, is_link, _ = error.message.partition(", so the URL in ")
    return bool(is_link) and not problem.endswith(("empty", "None"))


class Trial:
    """One email in one locale, with the stand-ins that it has needed so far."""

    def __init__(self, renderer: Renderer, name: str, locale: str | None) -> None:
        self.original, self.name, self.locale = renderer, name, locale
        self.stand_ins: list[StandIn] = []
        #: The config's switches that have been turned off, such as "strict".
        self._relaxed: frozenset[str] = frozenset()

    @property
    def renderer(self) -> Renderer:
        """The original, or a copy that has the stand-ins for helpers and stylesheets."""
        original = self.original
        helpers = frozenset(each.name for each in self.stand_ins if each.noun == "helper")
        sheets = frozenset(each.name for each in self.stand_ins if each.kind == "stylesheet")
        if not any(key := (helpers, sheets, self._relaxed)):
            return original
        copies = _COPIES.setdefault(original, Cache(64))
        return copies.get(key) or copies.put(
            key,
            original.copy(
                loader=LoaderWithoutStylesheets(original.loader, sheets) if sheets else None,
                helpers={name: StandInHelper(name) for name in helpers},
                config=replace(original.config, **dict.fromkeys(self._relaxed, False)),  # type: ignore[arg-type]
            ),
        )

    def run(self, attempt: Callable[[Renderer], T], *repairs: Repair) -> T:
        """Repeat `attempt` until it works. Raises the first error that nothing repairs."""
        for _ in range(_MAX_REPAIRS):
            try:
                return attempt(self.renderer)
            except TemplateError as error:
                if not any(repair(error) for repair in (self._add_missing, *repairs)):
                    raise
        raise TemplateRenderError(f"{self.name} lacks more than {_MAX_REPAIRS} things")

    def describe(self) -> Description:
        """Compile the email, with stand-ins for what it lacks in any of its branches."""
        while True:
            description = self.run(lambda renderer: renderer.describe(self.name, self.locale))
            added = [problem for problem in description.problems if self._add_missing(problem)]
            if not added:
                return description

    def add(self, stand_in: StandIn | None) -> bool:
        """Whether it is a new one."""
        if stand_in is None or stand_in in self.stand_ins:
            return False
        self.stand_ins.append(stand_in)
        return True

    def relax(self, switch: str) -> bool:
        """Turn off a switch of the config. Whether it was on."""
        was_on = getattr(self.original.config, switch) and switch not in self._relaxed
        self._relaxed |= {switch} if was_on else set()
        return was_on

    def replace_failing_helper(self, error: TemplateError) -> bool:
        """A repair, for a helper that raises on sample data."""
        cause = error.__cause__
        if type(error) is not TemplateRenderError or not error.name or not cause:
            return False
        return not isinstance(cause, _BUGS) and self.add(StandIn("object", error.name, error))

    def _add_missing(self, error: TemplateError) -> bool:
        return self.add(stand_in_for(error))
