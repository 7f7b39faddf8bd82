"""EJS, Pug, Nunjucks, Eta and React Email, run by their own npm packages in a Node child.

program.py       a template, as the pipeline sees it
child.py         the process, and the lines that go to and from it
conversation.py  one request, and what JavaScript asks of Python during it
values.py        data on its way between the languages
js/              the child's side, with one adapter for each engine
"""

from collections.abc import Mapping

from renderers.engines.node.program import NodeProgram
from renderers.engines.protocol import EngineOptions, Source


class NodeEngine:
    """Any JavaScript engine. Subclasses differ only in how they spell entities."""

    entities: Mapping[str, str] = {}

    def __init__(self, options: EngineOptions) -> None:
        self._options = options

    def compile(self, source: Source) -> NodeProgram:
        return NodeProgram(source, self._options)


class EjsEngine(NodeEngine):
    entities: Mapping[str, str] = {'"': "&#34;"}


class ReactEngine(NodeEngine):
    entities: Mapping[str, str] = {"'": "&#x27;"}
