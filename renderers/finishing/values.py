"""Flattens and repairs a render's values, and finds those that are markup or have odd spacing."""

from markupsafe import Markup

from renderers.finishing.document import OPAQUE, Document
from renderers.finishing.escaping import TEXT, text_of
from renderers.limits import Budget
from renderers.markup.entities import Escape
from renderers.skeleton import HOLE, Captured, Skeleton, splice, well_formed
from renderers.text import BLANKS, is_plain, tidy

#: A skeleton's chunks, and by hole the chunks of each captured output printed in it.
Shape = tuple[tuple[str, ...], tuple[tuple[int, tuple[str, ...]], ...]]

_ONLY_STR = frozenset([str])
_BYTES_PER_VALUE = 300
_FEW = 1000


def check_count(values: int, budget: Budget) -> None:
    """An empty value adds nothing to the output, but the later steps need memory for it."""
    if values * _BYTES_PER_VALUE > budget.limits.memory:
        raise budget.limits.exceeded("memory", "the template prints too many values")


def flatten(skeleton: Skeleton, budget: Budget) -> tuple[Shape, list[str], bool]:
    """Bring back the holes of captured output. Also tells if any is then not a plain `str`."""
    chunks, printed = skeleton
    if _ONLY_STR.issuperset(map(type, printed)):
        return (chunks, ()), printed, False
    inserts = []
    values: list[str] = []
    for hole, value in enumerate(printed):
        if type(value) is Captured:
            # It was flattened when it was captured.
            inserts.append((hole, value.skeleton.chunks))
            values += value.skeleton.values
            if len(values) > _FEW:
                check_count(len(values), budget)
        else:
            values.append(value)
    return (chunks, tuple(inserts)), values, any_special(values)


def any_special(values: list[str]) -> bool:
    return not _ONLY_STR.issuperset(map(type, values))


def text_of_shape(shape: Shape) -> str:
    chunks, inserts = shape
    return splice("".join(chunks), ((hole, "".join(insert)) for hole, insert in inserts))


def mended(values: list[str]) -> list[str]:
    joined = "".join(values)
    if well_formed(joined) == joined:
        return values
    return [type(value)(well_formed(str(value))) for value in values]


def find_markup(values: list[str], escape: Escape) -> list[int]:
    """The holes of the markup values, but for those that read the same as text, as most URLs do."""
    return [
        hole
        for hole, value in enumerate(values)
        if isinstance(value, Markup) and escape(text := str(value)) is not text
    ]


def find_odd(values: list[str], marked: list[int]) -> tuple[list[str], list[int]]:
    """Mend the values, and find the odd ones: `marked`, and all but words with a space between."""
    spaced = " ".join(values)
    all_plain = is_plain(spaced)
    if all_plain and "  " not in f" {spaced} ":
        return values, marked
    odd = [
        hole
        for hole, value in enumerate(values)
        if not value
        or (" " in value and "  " in f" {value} ")
        or not (all_plain or is_plain(value))
    ]
    return values if all_plain else mended(values), sorted({*odd, *marked}) if marked else odd


def set_blanks_apart(
    document: Document,
    odd: list[int],
    values: list[str],
    written: list[str],
    literals: dict[int, str],
    escape: Escape,
    budget: Budget,
) -> list[str]:
    """Move the white space around odd values from `written` to `literals`.

    The later steps can then count on each token standing for something visible. Returns the values
    as the text part shows them.
    """
    texts = values.copy()
    for hole in budget.timed(odd):
        place, value = document.places[hole], values[hole]
        if hole in literals or place.conditional or place.kind in OPAQUE:
            continue
        text = text_of(value, place)
        core = text.strip(BLANKS)
        texts[hole] = tidy(core)
        if not core or (place.kind is not TEXT and texts[hole] != text):
            literals[hole] = written[hole]
        elif core != text and not isinstance(value, Markup):
            before, _, after = text.partition(core)
            literals[hole] = before + HOLE + after
            written[hole] = escape(core)
        elif core != text:
            literals[hole] = written[hole]
    return texts
