"""The MJML stage: which values the compiler must see, and how they are made safe for it."""

from renderers.errors import TemplateError
from renderers.finishing.document import located
from renderers.finishing.escaping import check_url, css_value, escape_at, text_of
from renderers.finishing.markup_stage import Literals, MarkupSource
from renderers.finishing.places import Kind, Place, is_url, scan
from renderers.finishing.values import mended
from renderers.limits import Budget
from renderers.markup.entities import standard_escape
from renderers.mjml import COPIED_ATTRIBUTES, compile_mjml
from renderers.skeleton import HOLE


class MjmlSource(MarkupSource):
    """MJML with holes."""

    def __init__(self, text: str, budget: Budget) -> None:
        scanned = scan(text, budget.check_time)
        self.text = scanned.text
        self._places = scanned.places
        self._computed = [hole for hole, place in enumerate(self._places) if _is_computed(place)]

    def split(self, values: list[str], budget: Budget) -> tuple[Literals, list[str]]:
        """It sees those that it computes with, and the white space that it trims from others."""
        literals = {}
        cores = list(map(str.strip, values))
        if cores != values or "" in cores:
            values = values.copy()
            for hole, (value, core) in enumerate(zip(values, cores, strict=True)):
                if not core:
                    literals[hole] = str(value)
                elif core != value and self._places[hole].kind is Kind.TEXT:
                    before, _, after = str(value).partition(core)
                    literals[hole], values[hole] = before + HOLE + after, type(value)(core)
        for hole in budget.timed(self._computed):
            try:
                literals[hole] = _written(mended([values[hole]])[0], self._places[hole])
            except TemplateError as error:
                raise located(error, self.text, hole) from None
        return tuple(literals.items()), values

    def to_html(self, source: str, budget: Budget) -> str:
        return compile_mjml(source, budget)


def _is_computed(place: Place) -> bool:
    if place.kind is Kind.TAG_NAME:
        return True
    return place.element.startswith("mj") and place.attribute not in COPIED_ATTRIBUTES


def _written(value: str, place: Place) -> str:
    if not place.attribute:
        return escape_at(place, value, standard_escape).replace("<", "&lt;").replace(">", "&gt;")
    # The compiler may put it in a style, a stylesheet or an attribute: it must be safe in all.
    text = text_of(value, place)
    if is_url(place.attribute):
        check_url(text, place)
    return standard_escape(css_value(text, place))
