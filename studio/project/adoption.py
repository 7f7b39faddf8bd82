"""What a template folder lacks to be checked and exported: a config, fixtures and helpers."""

import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pprint import pformat

from renderers import Renderer, TemplateError
from renderers.inspection import DEFAULT, EmailEntry, find_variants, folder_of
from studio.project.folder import FirstLook, setting
from studio.project.web_pages import proposed_exclude, templates_of
from studio.samples.drafts import PREVIEWS_FILE, Draft, draft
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


def plan_adoption(look: FirstLook) -> Plan:
    renderer, config = look.renderer, look.renderer.config
    exclude = [] if "exclude" in config.lines else proposed_exclude(renderer)
    if exclude:
        renderer = renderer.copy(config=replace(config, exclude=tuple(exclude)))
    proposed = {
        "engine": config.engine,
        "search_paths": _search_paths_in_use(renderer),
        "exclude": exclude,
        "translations": not renderer.catalogues() and _catalogue_folder(renderer),
    }
    settings = [
        setting(k, value) for k, value in proposed.items() if value and k not in config.lines
    ]

    drafts = {}
    lacking: dict[StandIn, None] = {}
    left = [f"Mend {problem}" for problem in look.problems]
    for email in renderer.emails():
        try:
            for locale in email.locales:
                trial = Trial(renderer, email.name, locale)
                trial.describe()
                lacking |= dict.fromkeys(trial.stand_ins)
            if not renderer.fixtures(email.name):
                drafts[email] = draft(renderer, email.name)
        except TemplateError as error:
            left.append(f"Mend {error}")

    in_python = {
        e.name: one for e, one in drafts.items() if one.has_functions and not config.fixtures
    }
    files = {
        _fixture_stem(renderer, email) + one.suffix: one.text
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
    left += (f"Add the stylesheet: {each.error}" for each in lacking if each.kind == "stylesheet")
    if drafts:
        left.append("Put realistic values in the drafted fixtures")
    if not config.sender:
        left.append('Name a sender in the config, unless your code does: from = "a@example.com"')
    return Plan(settings, files, list(dict.fromkeys(left)))


def _search_paths_in_use(renderer: Renderer) -> list[object]:
    """The first look guessed them for the pages too."""
    used = {file for email in renderer.emails() for file in templates_of(renderer, email)}
    paths = renderer.config.search_paths
    return [path.as_setting() for path in paths if any(f.startswith(path.folder) for f in used)]


def _catalogue_folder(renderer: Renderer) -> str | None:
    files = (name.file for name in renderer.reader().walk())
    found = (re.fullmatch(r"(.+)/[^/]+/LC_MESSAGES/[^/]+\.[pm]o", file) for file in files)
    return next((match[1] for match in found if match), None)


def _fixture_stem(renderer: Renderer, email: EmailEntry) -> str:
    parts = find_variants(renderer.reader(), email.name).values()
    has_folder = any(folder_of(part.file) == f"{email.name}/" for part in parts)
    return f"{email.name}/{DEFAULT}" if has_folder else email.name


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
