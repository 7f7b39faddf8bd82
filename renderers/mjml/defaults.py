"""`mj-attributes`: the attributes that an element has without setting them itself."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from renderers.limits import Budget
from renderers.mjml.components import COMPONENTS
from renderers.mjml.parser import Element

_SHORT_COLOUR = re.compile(r"#(\w)(\w)(\w)")
_COLOURS = {
    name: [attribute for attribute in component.attributes if attribute.endswith("color")]
    for name, component in COMPONENTS.items()
}


class Defaults:
    """What the `mj-attributes` of one document declare."""

    def __init__(self, declarations: Iterable[Element], budget: Budget) -> None:
        self._budget = budget
        self._by_name: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._by_class: defaultdict[str, dict[str, str]] = defaultdict(dict)
        #: By the class of an ancestor, and the element's name.
        self._within: dict[tuple[str, str], dict[str, str]] = {}
        for each in declarations:
            if each.name != "mj-class":
                self._by_name[each.name].update(each.attributes)
                continue
            attributes = dict(each.attributes)
            name = attributes.pop("name", "")
            self._by_class[name].update(attributes)
            self._within |= {(name, inner.name): inner.attributes for inner in each.children}

    def attributes_of(
        self, element: Element, handed_down: Mapping[str, str], outer_classes: str
    ) -> dict[str, str]:
        """From the weakest source to the strongest. `outer_classes` is the nearest `mj-class`."""
        name, by_name = element.name, self._by_name
        attributes = {**COMPONENTS[name].defaults, **by_name["mj-all"], **handed_down}
        attributes |= by_name[name]
        if classes := element.attributes.get("mj-class"):
            attributes |= self._of_classes(classes)
        for outer in outer_classes.split():
            self._budget.check_time()
            attributes |= self._within.get((outer, name), {})
        attributes |= element.attributes
        for colour in _COLOURS[name]:
            # Outlook misreads three digits in an attribute such as `bgcolor`.
            if len(value := attributes.get(colour, "")) == 4:
                attributes[colour] = _SHORT_COLOUR.sub(r"#\1\1\2\2\3\3", value)
        self._budget.allocate(64 * len(attributes))
        return attributes

    def _of_classes(self, classes: str) -> dict[str, str]:
        attributes: dict[str, str] = {}
        css_classes: dict[str, None] = {}
        for name in self._budget.clocked(classes.split()):
            attributes |= self._by_class[name]
            if css_class := self._by_class[name].get("css-class"):
                css_classes[css_class] = None
        if css_classes:
            attributes["css-class"] = " ".join(css_classes)
        return attributes
