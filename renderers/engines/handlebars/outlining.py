"""Reading from the syntax tree what a template needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from renderers.engines.handlebars import sendgrid
from renderers.engines.handlebars.blocks import CONDITIONS
from renderers.engines.handlebars.expressions import BUILT_IN
from renderers.engines.handlebars.state import PARTIAL_BLOCK, Site
from renderers.engines.handlebars.syntax import (
    Block,
    Body,
    Branch,
    Call,
    Constant,
    Definition,
    Expression,
    Partial,
    Path,
    Print,
    Section,
    Slot,
)
from renderers.engines.handlebars.text import as_message
from renderers.engines.handlebars.values import show
from renderers.engines.outline import (
    EACH,
    TESTED,
    ContextPath,
    Include,
    Mention,
    Outline,
    OutlineBuilder,
    Use,
)

#: Where in the context a value comes from. None if that cannot be known.
_Origin = ContextPath | None


@dataclass(frozen=True, slots=True)
class _View:
    """What names mean at a place in the template."""

    #: Outermost first.
    contexts: tuple[_Origin, ...] = ((),)
    parameters: Mapping[str, _Origin] = field(default_factory=dict)
    inline: frozenset[str] = frozenset()
    #: Every render comes here.
    always: bool = True

    def maybe(self) -> "_View":
        return replace(self, always=False)

    def inside(self, origin: _Origin, names: tuple[str, ...] = ()) -> "_View":
        bound = dict.fromkeys(names) | dict.fromkeys(names[:1], origin)
        same = origin is not None and origin == self.contexts[-1]
        contexts = self.contexts if same else (*self.contexts, origin)
        return _View(contexts, {**self.parameters, **bound}, self.inline, always=False)


def outline(tree: Body, site: Site) -> Outline:
    walk = _Walk(tree, site)
    walk.body(tree, _View())
    return walk.build()


class _Walk(OutlineBuilder):
    def __init__(self, tree: Body, site: Site) -> None:
        super().__init__(site.source)
        self._site = site
        self._top_level = {node.call.path.head for node in tree if isinstance(node, Print)}

    def body(self, nodes: Body, view: _View) -> None:
        names = {node.name for node in nodes if isinstance(node, Definition)}
        if names and not self._site.mustache:
            view = replace(view, inline=view.inline | names)
            self.partials |= names
        for node in nodes:
            match node:
                case Print():
                    self._call(node.call, node.line, view, printed=True, raw=node.raw)
                case Block():
                    for index, branch in enumerate(node.branches):
                        last = index == len(node.branches) - 1 and not any(node.otherwise)
                        self._branch(branch, view.maybe() if index else view, last)
                    self.body(node.otherwise, view.maybe())
                case Section(inverted=True):
                    self._use(node.path, node.line, view)
                    self.body(node.body, view.maybe())
                case Section() if node.path.word in self._site.options.helpers:
                    self.helpers.append(Mention(node.path.text, node.line))
                    self.body(node.body, view.maybe())
                case Section():
                    self._section(node.path, node.line, node.body, view)
                case Slot():
                    self.body(node.default, view.maybe())
                case Definition():
                    # An inline partial gets its context from whoever calls it.
                    self.body(node.body, view.maybe() if self._site.mustache else view.inside(None))
                case Partial():
                    self._partial(node, view)

    def _branch(self, branch: Branch, view: _View, without_else: bool) -> None:
        call, line = branch.call, branch.line
        name = None if call.path.word in view.parameters else call.path.word
        registered = name in self._site.options.helpers
        if branch.verbatim and not registered:
            return
        if call.bare and not registered:
            self._section(call.path, line, branch.body, view, branch.parameters)
        elif name in ("each", "with") and not registered:
            needed = name == "each" and without_else and isinstance(call.arguments[0], Path)
            origin = self._use(call.arguments[0], line, view, Use(required=needed))
            if name == "each" and origin is not None:
                origin = (*origin, EACH)
            self.body(branch.body, view.inside(origin, branch.parameters))
        else:
            self._helper(call, line, view)
            for argument in _arguments(call):
                self._use(argument, line, view)
            known = name in CONDITIONS and not registered
            self.body(branch.body, view.maybe() if known else view.inside(None, branch.parameters))

    def _section(
        self, path: Path, line: int, body: Body, view: _View, names: tuple[str, ...] = ()
    ) -> None:
        if path.word == "t" and (message := as_message(body)):
            self.messages.append(Mention(message[0], line))
            self.body(body, view.maybe())
            return
        # It may be a flag, an object or a list. A list of one object renders like all three.
        origin = self._use(path, line, view)
        self.body(body, view.inside(origin and (*origin, EACH), names))

    def _partial(self, node: Partial, view: _View) -> None:
        name = node.name if isinstance(node.name, str) else None
        if not isinstance(node.name, str):
            self._use(node.name, node.line, view)
        for key, value in node.named:
            self._use(value, node.line, view)
            self.assigned.add(key)
        inside = view.maybe()
        if node.context is not None:
            inside = view.inside(self._use(node.context, node.line, view))
        if name != PARTIAL_BLOCK and name not in view.inline:
            mustache = self._site.mustache
            optional = not self._site.options.strict if mustache else node.body is not None
            same_context = node.context is None and not node.named
            always = view.always and same_context
            self.includes.append(Include(name, node.line, optional, always))
        given = dict.fromkeys(key for key, _ in node.named)
        self.body(node.body or (), replace(inside, parameters={**inside.parameters, **given}))

    def _call(self, call: Call, line: int, view: _View, printed: bool, raw: bool = False) -> None:
        name = call.path.word
        registered = name in self._site.options.helpers and not self._site.mustache
        if call.bare:
            self._use(call.path, line, view, Use(printed, printed and not registered, raw))
            return
        self._helper(call, line, view)
        if name == "t" and not registered:
            self._message(call, line)
            raw = False
        lenient = name in (*sendgrid.LENIENT, "log") and not registered
        shown = printed and (not lenient or name == "insert")
        for argument in _arguments(call):
            helper = name if argument in call.arguments[:1] else None
            use = Use(shown, printed and not lenient, raw and shown, helper)
            self._use(argument, line, view, use)

    def _helper(self, call: Call, line: int, view: _View) -> None:
        name = call.path.word
        if name is None or name in view.parameters:
            self._use(call.path, line, view)
        elif name not in BUILT_IN:
            self.helpers.append(Mention(name, line))

    def _message(self, call: Call, line: int) -> None:
        texts = {key: show(node.value) for key, node in call.named if isinstance(node, Constant)}
        match call.arguments:
            case (Constant(str(message)),):
                plural, context = texts.get("plural"), texts.get("context")
                self.messages.append(Mention(message, line, plural, context))

    def _use(self, node: Expression, line: int, view: _View, use: Use = TESTED) -> _Origin:
        if isinstance(node, Call):
            self._call(node, line, view if use.required else view.maybe(), use.printed, use.raw)
        if not isinstance(node, Path):
            return None
        origin = self._origin(node, view)
        self.record(origin, line, use._replace(required=use.required and view.always))
        return origin

    def _origin(self, path: Path, view: _View) -> _Origin:
        start: _Origin
        parts = path.parts
        if path.data:
            start, parts = () if parts[:1] == ("root",) else None, parts[1:]
        elif path.head in view.parameters:
            start, parts = view.parameters[parts[0]], parts[1:]
        elif self._site.mustache and parts:
            start = self._nearest_context(parts[0], view)
        else:
            start = view.contexts[-1 - path.depth] if path.depth < len(view.contexts) else None
        if start is None:
            return None
        if len(parts) > 1 and parts[-1] == "length":
            parts = parts[:-1]
        return (
            *start,
            *(
                EACH if part.isdecimal() and index else part
                for index, part in enumerate(parts, len(start))
            ),
        )

    def _nearest_context(self, name: str, view: _View) -> _Origin:
        """Mustache looks outwards. A name is the section's own unless it is known further out."""
        for context in view.contexts:
            if context and name in context:
                return context[: context.index(name)]
        return () if name in self._top_level else view.contexts[-1]


def _arguments(call: Call) -> list[Expression]:
    return [*call.arguments, *(value for _, value in call.named)]
