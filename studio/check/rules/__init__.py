"""The registry. A new rule is a function in one of these modules, and a row in docs/rules.md."""

from renderers.plugins import PluginTable
from studio.check.rules import (
    accessibility,
    catalogues,
    client_breaks,
    clients,
    escaping,
    failures,
    folder,
    headers,
    helpers,
    layout,
    leftovers,
    links,
    locales,
    structure,
    subject_and_size,
)
from studio.check.rules.rule import Fault, Rule, rule

__all__ = ["RULES", "Fault", "Rule", "rule"]

_MODULES = (
    failures, folder, subject_and_size, headers, leftovers, links, escaping, helpers, locales,
    catalogues, clients, structure, accessibility, layout, client_breaks,
)  # fmt: skip

RULES: PluginTable[Rule] = PluginTable(
    "mailstudio.rules",
    {each.name: each for one in _MODULES for each in vars(one).values() if type(each) is Rule},
)
