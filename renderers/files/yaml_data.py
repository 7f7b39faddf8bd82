"""YAML read as people mean it: `NO` is Norway, `01234` a postcode and `12:30` a time of day."""

import re
from collections.abc import Hashable
from decimal import Decimal, InvalidOperation
from typing import Any

import yaml

_AS_IN_JSON = {
    "tag:yaml.org,2002:bool": re.compile(r"(?:true|false|True|False|TRUE|FALSE)\Z"),
    "tag:yaml.org,2002:int": re.compile(r"-?(?:0|[1-9][0-9]*)\Z"),
    "tag:yaml.org,2002:float": re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+(?:[eE][-+]?[0-9]+)?\Z"),
}


class DataLoader(yaml.SafeLoader):
    """The safe loader, with booleans and numbers narrowed to how JSON writes them."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        for _, value in node.value if isinstance(node, yaml.MappingNode) else ():
            # As text it would pass a condition, and as false `language: no` would be lost.
            if value.value in ("no", "off") and not value.style:
                problem = f"{value.value} could be false or text. Write false, or put it in quotes"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=value.start_mark)
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> Decimal:
        try:
            return Decimal(self.construct_scalar(node))
        except InvalidOperation:
            problem = "a !decimal must be a number, such as 9.90"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


DataLoader.add_constructor("!decimal", DataLoader.construct_decimal)
DataLoader.yaml_implicit_resolvers = {
    first: [(tag, _AS_IN_JSON.get(tag, pattern)) for tag, pattern in resolvers]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    if first != "="  # YAML 1.1 gives a lone = a type that nothing can load.
}
