"""Which settings a folder calls for. Tools say so or offer them; a renderer never guesses."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from renderers.config import CONFIG_FILE, Config
from renderers.engines import ENGINES
from renderers.engines.compiler import likely_engine
from renderers.errors import TemplateNotFoundError, TemplateSyntaxError
from renderers.files.lookup import IncludePreference, find_include
from renderers.files.names import FileName, SearchPath, folder_of
from renderers.files.reader import Reader
from renderers.inspection.emails import mentions, template_texts

#: How many files are searched, and how many compiled to confirm a guess, at most.
_SAMPLED = 200
_TRIED = 5


@dataclass(frozen=True, slots=True)
class OtherEngine:
    """The engine that a folder was written for, where its config gives another."""

    engine: str
    #: Those that show it. Their names give no engine, and the first does not compile as configured.
    files: tuple[str, ...]

    @property
    def message(self) -> str:
        return (
            f"these templates look like {self.engine.title()}. "
            f'Add this line to {CONFIG_FILE}: engine = "{self.engine}"'
        )


def other_engine(
    reader: Reader, config: Config, compile: Callable[[str], object]
) -> OtherEngine | None:
    """Each file that gives its language away has a vote. `compile` reads a file as configured."""
    votes: dict[str, list[str]] = {}
    for name, text in template_texts(reader, config, _SAMPLED).items():
        if not name.engine and (vote := likely_engine(text)):
            votes.setdefault(vote, []).append(name.file)
    engine = _winner(votes) if votes else config.engine
    if engine in (config.engine, *ENGINES[config.engine].understands):
        return None
    # A Jinja template may hold Handlebars in a raw block, for a provider to fill in.
    for file in votes[engine][:_TRIED]:
        try:
            compile(file)
        except TemplateSyntaxError:
            return OtherEngine(engine, tuple(dict.fromkeys((file, *votes[engine]))))
    return None


def _winner(votes: Mapping[str, list[str]]) -> str:
    def support(engine: str) -> int:
        return sum(len(votes.get(kin, ())) for kin in (engine, *ENGINES[engine].understands))

    return max(votes, key=support)


def missing_search_paths(reader: Reader, config: Config) -> tuple[SearchPath, ...]:
    """Those that would lead to files that are included by a name that finds nothing."""
    by_base: dict[str, list[str]] = {}
    for name in reader.walk():
        if name.suffixes:
            by_base.setdefault(name.file.rpartition("/")[2], []).append(name.file)
    wanted: Counter[SearchPath] = Counter()
    for mention, name in unresolved_includes(reader, config).items():
        others = (file for file in by_base.get(mention.rpartition("/")[2], ()) if file != name.file)
        ways = [way for file in others if _is_likely(way := _way_to(file, mention), mention, name)]
        # Of several files with that name, the one whose path agrees most, and then the nearest.
        ways.sort(key=lambda way: (_disagreement(way), not name.file.startswith(way.folder)))
        wanted.update(way for way in ways[:1] if way.folder or way.prefix)
    return tuple(way for way, _ in wanted.most_common())


def _is_likely(way: SearchPath, mention: str, origin: FileName) -> bool:
    """More than a last name agrees, or `other_package/base.html` would be any `base.html`."""
    shares_a_folder = "/" in mention.removeprefix(way.prefix)
    return shares_a_folder or not _disagreement(way)[0] or way.folder == folder_of(origin.file)


def _disagreement(way: SearchPath) -> tuple[int, int]:
    """The prefix's words that are not in the folder's path, and then the other way round."""
    prefix, folder = set(way.prefix.split("/")), set(way.folder.split("/"))
    return len(prefix - folder), len(folder - prefix)


def unresolved_includes(reader: Reader, config: Config) -> dict[str, FileName]:
    """Each name that finds no file, with a template that includes it."""
    found: dict[tuple[str, str], FileName] = {}
    for name, text in template_texts(reader, config).items():
        for mention in mentions(text, name.engine or config.engine):
            found.setdefault((mention, folder_of(name.file)), name)
    missing = {}
    for (mention, _), name in found.items():
        with suppress(TemplateSyntaxError):
            try:
                find_include(reader, mention, name.file, IncludePreference((name.locale, None)))
            except TemplateNotFoundError:
                if not mention.startswith("."):
                    missing[mention] = name
    return missing


def _way_to(file: str, mention: str) -> SearchPath:
    """Drop the end that the two have in common."""
    here, there = file.split("/"), mention.split("/")
    while here and there and here[-1] == there[-1]:
        here.pop()
        there.pop()
    return SearchPath("".join(f"{part}/" for part in here), "".join(f"{part}/" for part in there))
