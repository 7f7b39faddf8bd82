"""What changes from one bundle to the next, and whether jobs queued for the old one survive."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields

from renderers.bundle.manifest import Manifest
from renderers.engines.outline import EACH, ContextPath, Variable
from renderers.locales import fallbacks
from renderers.pipeline.records import Description

#: `Renderer.describe` of the old emails, and of the new ones.
Describers = tuple[Callable[[str, str], Description], Callable[[str, str], Description]]


@dataclass(frozen=True, slots=True)
class TriedNeeds:
    """What renders of an email's two releases have shown."""

    #: The values without which the old one fails, so that every job for it has them.
    held: set[ContextPath]
    #: The values for which the new one failed, where the old one did not.
    lacking: set[str]


#: From an email and a locale.
Trial = Callable[[str, str], TriedNeeds]


@dataclass(frozen=True, slots=True)
class Change:
    subject: str
    what: str
    #: A job that the old bundle could render may now fail.
    breaking: bool = False


def compare(
    old: Manifest, new: Manifest, describers: Describers | None = None, trial: Trial | None = None
) -> list[Change]:
    """Without `describers`, it sees only the top-level variables that every render needs."""
    changes = []
    for name in sorted({*old.variants, *new.variants}):
        if name not in new.variants:
            changes.append(Change(name, "removed", breaking=True))
        elif name not in old.variants:
            changes.append(Change(name, "added"))
        else:
            changes += _email_changes(name, old, new, describers, trial)

    accounted = {
        file
        for manifest in (old, new)
        for by_locale in manifest.variants.values()
        for variant in by_locale.values()
        for file in variant.files
    }
    for file in sorted({*old.files, *new.files} - accounted):
        if (before := old.files.get(file)) != (after := new.files.get(file)):
            changes.append(
                Change(file, "changed" if before and after else "added" if after else "removed")
            )
    for field in fields(old.config):
        if getattr(old.config, field.name) != getattr(new.config, field.name):
            changes.append(Change("settings", f"{field.name} changed"))
    for helper in sorted({*new.helpers} - {*old.helpers}):
        changes.append(Change("helpers", f"workers now need {helper}"))
    return changes


def _email_changes(
    name: str, old: Manifest, new: Manifest, describers: Describers | None, trial: Trial | None
) -> Iterator[Change]:
    before, after = old.variants[name], new.variants[name]
    locales_by_need: dict[tuple[str, bool], list[str]] = {}
    edited = set()
    for locale in sorted({*before, *after}):
        was, now = _serving(old, name, locale), _serving(new, name, locale)
        if was is None or now is None:
            yield Change(name, f"{'added' if now else 'removed'} in {locale}", breaking=not now)
            continue
        then, files = before[was].files, after[now].files
        edited |= {f for f in files if old.files.get(f) != new.files[f]} | {*then} ^ {*files}
        required = set(after[now].required) - set(before[was].required)
        is_at_risk = edited and new.config.strict
        tried = trial(name, locale) if trial and is_at_risk else TriedNeeds(set(), set())
        needs = {(f"now requires {each}", True) for each in required if (each,) not in tried.held}
        if describers and is_at_risk:
            described = describers[0](name, was), describers[1](name, now)
            needs.update(_new_needs(*described, required, tried.held))
            if not any(is_breaking for _, is_breaking in needs):  # Else it is the same fault.
                needs.update((f"now requires {value}", True) for value in tried.lacking)
        for need in needs:
            locales_by_need.setdefault(need, []).append(locale)
    if edited:
        yield Change(name, f"changed ({', '.join(sorted(edited))})")
    for (what, is_breaking), locales in sorted(locales_by_need.items()):
        yield Change(name, f"{what} (in {', '.join(locales)})", is_breaking)


def _new_needs(
    old: Description, new: Description, reported: set[str], held: set[ContextPath]
) -> Iterator[tuple[str, bool]]:
    """The nested and conditional values that jobs for the old email had no need to hold."""
    old_uses, uses = old.context_uses(), new.context_uses()
    known = {start for _, use in old_uses for start in _starts(use.path)}
    needed = _needed(old_uses, old.engine, known)
    held = held | {start for _, use in needed for start in _starts(use.path)}
    # A partial may know `items[].price` as `price`.
    ends = {path[cut:] for path in held for cut in range(len(path))}
    new_tests = [(file, use) for file, use in uses if not use.printed and use.path not in known]
    for file, use in _needed(uses, new.engine, known):
        if use.path in (held if file in new.parts.values() else ends) or use.path[0] in reported:
            continue
        # An old job passes no new test, but an outline does not say which test a use is under.
        may_be_skipped = not use.required and any(
            test_file == file and test.line <= use.line and test.path not in _starts(use.path)
            for test_file, test in new_tests
        )
        name = ".".join(use.path).replace(f".{EACH}", EACH)
        yield (f"may now read {name}", False) if may_be_skipped else (f"now requires {name}", True)


def _needed(
    uses: list[tuple[str, Variable]], engine: str, known: set[ContextPath]
) -> Iterator[tuple[str, Variable]]:
    """The uses that fail when their value is missing: with no default, and no test of their own."""
    tests = Counter(use.path for _, use in uses if not (use.printed or use.required))

    def is_guarded(path: ContextPath, start: ContextPath) -> bool:
        # A loop is one use of its list, and only in Mustache is it a test as well.
        loops = int(path[len(start) :][:1] == (EACH,) and engine != "mustache")
        return (start == path or start not in known) and tests[start] > loops

    for file, use in uses:
        is_read = (use.printed or use.required) and use.helper != "default"
        if is_read and not any(is_guarded(use.path, start) for start in _starts(use.path)):
            yield file, use


def _starts(path: ContextPath) -> list[ContextPath]:
    return [path[: end + 1] for end in range(len(path))]


def _serving(manifest: Manifest, name: str, locale: str) -> str | None:
    tags = (*fallbacks(locale), *fallbacks(manifest.config.default_locale))
    return next((tag for tag in tags if tag in manifest.variants[name]), None)
