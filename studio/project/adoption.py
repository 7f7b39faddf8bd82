"""What a template folder lacks to be checked and exported: a config, fixtures and helpers."""

import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pprint import pformat
from typing import Any

from renderers import Renderer, TemplateError
from renderers.config import read_setting
from renderers.inspection import EmailEntry, new_fixture_stem
from studio.project.folder import OpenedProject, setting, toml_key
from studio.project.odd_names import proposed_aliases, proposed_emails
from studio.project.web_pages import Site, proposed_exclude
from studio.samples.drafts import PREVIEWS_FILE, Draft, draft
from studio.samples.partials import missing_partials
from studio.samples.stand_ins import StandIn
from studio.samples.trial import Trial

HELPERS_FILE = "mail_helpers.py"


@dataclass(frozen=True, slots=True)
class Plan:
    """What adopting a folder would add to it."""

    #: Lines for the config.
    settings: list[str]
    #: By name, the text of each new file.
    files: dict[str, str]
    #: What only the team can do.
    left: list[str]


def plan_adoption(opened: OpenedProject) -> Plan:
    renderer = opened.renderer
    # Each proposal is made on the folder as those before it would leave it.
    proposals: dict[str, Callable[[Renderer], Any]] = {
        "aliases": proposed_aliases,
        "emails": proposed_emails,
        "exclude": proposed_exclude,
    }
    for key, propose in proposals.items():
        if key not in renderer.config.lines and (value := propose(renderer)):
            config = replace(renderer.config, **{key: read_setting(key, value)})
            renderer = renderer.copy(config=config)
    config, emails = renderer.config, renderer.emails()
    proposed = {
        "engine": config.engine,
        "search_paths": _search_paths_in_use(renderer, emails),
        # An application's default may depend on its routes, so it is not written down.
        "exclude": config.exclude != opened.renderer.config.exclude and list(config.exclude),
        "translations": not renderer.catalogues() and _catalogue_folder(renderer),
    }
    settings = [
        setting(k, value) for k, value in proposed.items() if value and k not in config.lines
    ]

    drafts = {}
    lacking: dict[StandIn, None] = {}
    left = [f"Mend {problem}" for problem in opened.problems]
    for email in emails:
        try:
            for locale in email.locales:
                trial = Trial(renderer, email.name, locale)
                partials = missing_partials(renderer, trial.describe())
                lacking |= dict.fromkeys((*trial.stand_ins, *partials))
            if not renderer.fixtures(email.name):
                drafts[email] = draft(renderer, email.name)
                lacking |= dict.fromkeys(drafts[email].stand_ins)
        except TemplateError as error:
            left.append(f"Mend {error}")

    in_python = {
        e.name: one for e, one in drafts.items() if one.has_functions and not config.fixtures
    }
    files = {
        new_fixture_stem(renderer.reader(), email.name) + one.suffix: one.text
        for email, one in drafts.items()
        if email.name not in in_python
    }
    if in_python:
        files[PREVIEWS_FILE] = _previews_module(in_python)
        settings.append(setting("fixtures", f"{PREVIEWS_FILE[:-3]}:FIXTURES"))
    helpers = dict(sorted((each.name, each.error) for each in lacking if each.kind == "helper"))
    if helpers and not config.helpers:
        files[HELPERS_FILE] = "".join(_helpers_module(helpers))
        settings.append(setting("helpers", f"{HELPERS_FILE[:-3]}:HELPERS"))
    if helpers:
        home = config.helpers or HELPERS_FILE
        left.append(f"Supply these helpers in {home}: {', '.join(helpers)}")
    left += (
        f"Name the file of {each} under [aliases]" for each in lacking if each.kind == "partial"
    )
    left += (f"Add the stylesheet: {each.error}" for each in lacking if each.kind == "stylesheet")
    if picky := [each.name for each in lacking if each.kind == "object"]:
        left.append(f"Write Python fixtures with real objects for: {', '.join(picky)}")
    if drafts:
        left.append("Put realistic values in the drafted fixtures")
    if not config.sender:
        left.append('Name a sender in the config, unless your code does: from = "a@example.com"')
    tables = (
        [("aliases", config.aliases)] if config.aliases and "aliases" not in config.lines else []
    )
    if "emails" not in config.lines:
        tables += ((f"emails.{toml_key(name)}", table) for name, table in config.emails.items())
    for title, table in tables:
        settings += ("", f"[{title}]", *(setting(key, file) for key, file in table.items()))
    return Plan(settings, files, list(dict.fromkeys(left)))


def _search_paths_in_use(renderer: Renderer, emails: list[EmailEntry]) -> list[object]:
    """Opening it leniently guessed them for the pages too."""
    used = Site(renderer).with_includes(file for email in emails for file in email.files)
    paths = renderer.config.search_paths
    return [path.as_setting() for path in paths if any(f.startswith(path.folder) for f in used)]


def _catalogue_folder(renderer: Renderer) -> str | None:
    files = (name.file for name in renderer.reader().walk())
    found = (re.fullmatch(r"(.+)/[^/]+/LC_MESSAGES/[^/]+\.[pm]o", file) for file in files)
    return next((match[1] for match in found if match), None)


def _previews_module(drafts: Mapping[str, Draft]) -> str:
    table = pformat({name: one.context for name, one in drafts.items()}, 1, 100, sort_dicts=False)
    imports = "import datetime\n\n" if "datetime.datetime(" in table else ""
    return (
        '"""Sample contexts that hold functions. Your real models and factories can go here."""\n\n'
        f"{imports}FIXTURES = {table}\n"
    )


def _helpers_module(helpers: Mapping[str, TemplateError]) -> Iterator[str]:
    """None is registered, or an email would pass `check` and go out with a stub's result."""
    yield '"""The helpers that the emails use. Write or import each, then uncomment its line."""\n'
    functions = {name: _identifier(name) for name in helpers}
    for name, error in helpers.items():
        yield f"\n\ndef {functions[name]}(*arguments, **keywords):\n"
        yield f"    # Used in {error.file!r}, line {error.line}.\n"
        yield "    raise NotImplementedError\n"
    yield "\n\nHELPERS = {\n"
    yield from (f"    # {name!r}: {function},\n" for name, function in functions.items())
    yield "}\n"


def _identifier(name: str) -> str:
    word = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{word}_" if keyword.iskeyword(word) else word
