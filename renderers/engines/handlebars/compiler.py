"""From the syntax tree to steps. No Python source is generated, so no template text can run."""

from dataclasses import replace
from itertools import groupby
from typing import cast

from renderers.engines.handlebars.blocks import BLOCKS
from renderers.engines.handlebars.expressions import compile_message, helper_name, is_built_in
from renderers.engines.handlebars.partials import define, handlebars_partial, mustache_partial, slot
from renderers.engines.handlebars.sections import custom_block, mustache_section
from renderers.engines.handlebars.state import Output, Scope, Site, Step, skip
from renderers.engines.handlebars.syntax import (
    Block,
    Body,
    Branch,
    Definition,
    Node,
    Partial,
    Print,
    Section,
    Slot,
)
from renderers.engines.handlebars.text import compile_text
from renderers.errors import TemplateError
from renderers.limits import Budget


class StepCompiler:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def body(self, nodes: Body, site: Site) -> Step:
        return self._body(nodes, self._definitions(nodes, site), site)

    def _definitions(self, nodes: Body, site: Site) -> dict[str, Step]:
        return {
            node.name: self.body(node.body, site) for node in nodes if isinstance(node, Definition)
        }

    def _body(self, nodes: Body, definitions: dict[str, Step], site: Site) -> Step:
        steps: list[Step] = []
        printing = (node for node in nodes if node and not isinstance(node, Definition))
        for is_text, group in groupby(printing, key=lambda node: _is_text(node, site)):
            if is_text:
                stretch = cast(list[str | Print], list(group))
                steps.append(compile_text(stretch, site, self._budget.check_time))
            else:
                steps += [self._node(node, site) for node in group]
        step = _sequence(steps)
        return define(definitions, step) if definitions else step

    def _node(self, node: Node, site: Site) -> Step:
        if isinstance(node, Block):
            step = self.body(node.otherwise, site)
            for branch in reversed(node.branches):
                step = self._branch(branch, step, site.on(branch.line))
            return step
        assert isinstance(node, Print | Section | Slot | Partial)
        self._budget.check_time()
        site = site.on(node.line)
        if isinstance(node, Print):
            return _translation(node, site)
        if isinstance(node, Section):
            return mustache_section(node, self.body(node.body, site), site)
        if isinstance(node, Slot):
            return slot(node, self.body(node.default, site), site)
        definitions = self._definitions(node.body or (), site)
        if site.mustache:
            return mustache_partial(node, definitions, site)
        block = None if node.body is None else self._body(node.body, definitions, site)
        return handlebars_partial(node, block, definitions, site)

    def _branch(self, branch: Branch, otherwise: Step, site: Site) -> Step:
        inside = site
        if branch.parameters:
            inside = replace(site, parameters=site.parameters.union(branch.parameters))
        body = self.body(branch.body, inside)
        name = helper_name(branch.call.path, site) or ""
        registered = name in site.options.helpers
        if branch.verbatim and not registered:
            return body
        # Without arguments, {{#and}} is a section over the context's `and`.
        is_section = branch.call.bare and name not in ("if", "unless", "each", "with")
        build = custom_block if registered or is_section else BLOCKS.get(name, custom_block)
        try:
            self._budget.check_time()
            return build(branch, body, otherwise, site)
        except TemplateError as error:
            site.fail(error, compiling=True)


def _is_text(node: Node, site: Site) -> bool:
    if isinstance(node, Print):
        return node.call.bare or not is_built_in(node.call, "t", site)
    return isinstance(node, str)


def _translation(node: Print, site: Site) -> Step:
    message = compile_message(node.call, site, needed=True)

    def step(scope: Scope, out: Output) -> None:
        try:
            out.add(message(scope))
        except Exception as error:
            site.fail(error)

    return step


def _sequence(steps: list[Step]) -> Step:
    if len(steps) < 2:
        return steps[0] if steps else skip

    def step(scope: Scope, out: Output) -> None:
        for each in steps:
            each(scope, out)

    return step
