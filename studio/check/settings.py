"""The `[check]` table of the config."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

from renderers.suggestions import did_you_mean
from studio.check.reading.merge_tags import PROVIDERS, provider_of
from studio.clients.caniemail import client_names

Level = Literal["error", "warning", "off"]

_KEYS = ("rules", "emails", "clients", "provider_tags")
_LEVELS = ("error", "warning", "off")


class SettingError(ValueError):
    """A key or a value under `[check]` is wrong."""

    def __init__(self, message: str, word: str) -> None:
        super().__init__(message)
        #: The key or value at fault, by which its line is found.
        self.word = word


@dataclass(frozen=True, slots=True)
class CheckSettings:
    """The validated `[check]` table."""

    rules: Mapping[str, Level] = field(default_factory=dict)
    #: By pattern of names. A later one wins.
    emails: Mapping[str, Mapping[str, Level]] = field(default_factory=dict)
    clients: tuple[str, ...] = ("gmail", "outlook", "apple-mail", "yahoo")
    #: Text that the mail provider replaces, or the name of a provider for all of its tags.
    provider_tags: tuple[str, ...] = ()

    def expects(self, text: str) -> bool:
        """Whether `text` starts with something that the provider fills in."""
        named = provider_of(text) in [tag.lower() for tag in self.provider_tags]
        return named or text.startswith(tuple(t for t in self.provider_tags if t not in PROVIDERS))

    def levels(self, email: str | None) -> Mapping[str, Level]:
        """The rules whose severity is changed for an email."""
        levels = dict(self.rules)
        for pattern, changed in self.emails.items():
            if email is not None and (email == pattern or fnmatchcase(email, pattern)):
                levels |= changed
        return levels


def read_settings(table: Mapping[str, Any], rules: Collection[str]) -> CheckSettings:
    """Raises `SettingError` for whatever is unknown, so that a typo cannot go unnoticed."""
    for key in table:
        if key in rules:
            raise SettingError(f"{key} is a rule, so it belongs under [check.rules]", key)
        _require_known(key, _KEYS, "key under [check]")
    clients = tuple(map(str.lower, _texts(table, "clients", CheckSettings().clients)))
    for client in clients if "clients" in table else ():
        _require_known(client, client_names(), "client")
    emails = _table(table, "emails")
    return CheckSettings(
        _levels(_table(table, "rules"), rules),
        {pattern: _levels(_table(emails, pattern), rules) for pattern in emails},
        clients,
        _texts(table, "provider_tags", ()),
    )


def _levels(table: Mapping[str, Any], rules: Collection[str]) -> dict[str, Any]:
    for rule, level in table.items():
        _require_known(rule, rules, "rule")
        if str(level).lower() not in _LEVELS:
            raise SettingError(f'{rule} must be "error", "warning" or "off", not {level!r}', rule)
    return {rule: level.lower() for rule, level in table.items()}


def _table(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, Mapping):
        raise SettingError(
            f'{key} must be a table, such as [check.rules] or [check.emails."orders/*"]', key
        )
    return table


def _texts(table: Mapping[str, Any], key: str, default: tuple[str, ...]) -> tuple[str, ...]:
    texts = table.get(key, default)
    if not isinstance(texts, list | tuple) or not all(isinstance(t, str) and t for t in texts):
        raise SettingError(f"{key} must be a list of texts", key)
    return tuple(texts)


def _require_known(name: str, known: Collection[str], what: str) -> None:
    if name not in known:
        listed = ", ".join(each for each in known if "." not in each)
        hint = did_you_mean(name.lower(), known) or f" Known: {listed}."
        raise SettingError(f"unknown {what}: {name!r}.{hint}", name)
