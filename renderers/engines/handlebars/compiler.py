"""From the syntax tree to steps. No Python source is generated, so no template text can run."""

from dataclasses import replace

from renderers.engines.handlebars.blocks import BLOCKS
from renderers.engines.handlebars.expressions import compile_message, helper_name, is_built_in
from renderers.engines.handlebars.partials import define, handlebars_partial, mustache_partial, slot
from renderers.engines.handlebars.sections import custom_block, mustache_section
from renderers.engines.handlebars.state import Site, Step
from renderers.engines.handlebars.syntax import (
    Block,
    Body,
    Branch,
    Definition,
    Partial,
    Print,
    Section,
    Slot,
)
from renderers.engines.handlebars.text import Stretch, sequence, stretch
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
        stretches: list[Stretch] = []
        text: list[str | Print] = []
        for node in nodes:
            if isinstance(node, str) or (isinstance(node, Print) and not _is_message(node, site)):
                text.append(node)
            elif not isinstance(node, Definition):
                where = site.on((node.branches[0] if isinstance(node, Block) else node).line)
                stretches.append(stretch(text, self._tag(node, where), where, self._budget))
                text = []
        if any(text):
            stretches.append(stretch(text, None, site, self._budget))
        step = sequence(stretches)
        return define(definitions, step) if definitions else step

    def _tag(self, node: Block | Print | Section | Slot | Partial, site: Site) -> Step:
        self._budget.check_time()
        if isinstance(node, Block):
            step = self.body(node.otherwise, site)
            # An `else if` is a block of its own in the `else` of the branch before it.
            for branch in node.branches[:0:-1]:
                where = site.on(branch.line)
                step = sequence([("", [], self._branch(branch, step, where), where)])
            return self._branch(node.branches[0], step, site)
        if isinstance(node, Print):
            message = compile_message(node.call, site, needed=True)
            return lambda scope, out: out.add(message(scope))
        if isinstance(node, Section):
            return mustache_section(node, self.body(node.body, site), site)
        if isinstance(node, Slot):
            return slot(node, self.body(node.default, site))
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
            site.fail(error, "compile")


def _is_message(node: Print, site: Site) -> bool:
    return not node.call.bare and is_built_in(node.call, "t", site)
