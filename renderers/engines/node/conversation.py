"""One request to the child, and what JavaScript asks of Python while it works on it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from markupsafe import Markup

from renderers.engines.node.child import Child, ChildDiedError, pool
from renderers.engines.node.failures import ChildFailure, death_error, failure_error
from renderers.engines.node.sources import ProgramSources
from renderers.engines.node.values import ValueCodec
from renderers.errors import TemplateError, TemplateNotFoundError, TemplateRenderError
from renderers.limits import Budget
from renderers.runtime.access import ABSENT, read
from renderers.runtime.failures import raised_by
from renderers.runtime.methods import Method, call_helper, permitted
from renderers.runtime.printing import printable
from renderers.runtime.pybars_helper import PybarsHelper
from renderers.runtime.run import CURRENT_RUN
from renderers.runtime.translate import translate
from renderers.skeleton import HOLE, NONE, Skeleton, Unfilled


class Conversation:
    def __init__(self, program: ProgramSources, budget: Budget) -> None:
        self.values = ValueCodec(budget)
        self._program = program
        self._budget = budget
        self._raised: list[TemplateError] = []
        self._uncalled: dict[int, Method] = {}

    def request(self, action: str, *details: Any) -> Any:
        """Call a method of the program in js/program.cjs."""
        program, budget = self._program, self._budget
        budget.check_time()
        try:
            with pool(budget.limits.memory).child() as child:
                child.send(program.id, budget.seconds_left(), action, *details)
                outcome, result = self._listen(child)
        except ChildDiedError as death:
            raise death_error(death, budget.limits) from None
        if outcome == "done":
            # JavaScript cannot be watched as it tests a value, but `if (user.is_admin)` shows here.
            for method in self._uncalled.values() if program.options.strict else ():
                method.not_called()
            return result
        failure = ChildFailure(**result)
        error = (
            failure_error(failure, program)
            if failure.exception is None
            else self._raised[failure.exception]
        )
        raise error.at(failure.file, failure.line)

    def skeleton(self, text: str, values: list[Any]) -> Skeleton:
        return Skeleton((text,), [v if type(v) is str else self._printed(*v) for v in values])

    def _printed(self, kind: str, detail: Any) -> str:
        if kind == "unfilled":
            return Unfilled(detail) or NONE
        if kind == "handle":
            markup: str = self.values[detail]
            return markup
        return CURRENT_RUN.get().raw(detail) if kind == "raw" else Markup(detail)

    def _listen(self, child: Child) -> tuple[str, Any]:
        while (message := child.receive())[0] == "ask":
            child.send(*self._answer(*message[1:]))
        if message[0] == "killed":
            child.stop()
            return "failed", {"kind": message[1]}
        outcome, result, seconds = message
        self._budget.charge(seconds)
        # A stack can overflow between a question and its answer, which then is still in the pipe.
        if outcome == "failed" and ChildFailure(**result).overflowed:
            child.stop()
        return outcome, result

    def _answer(self, question: str, *details: Any) -> tuple[Any, Any]:
        try:
            self._budget.check_time()
            return getattr(self, f"_give_{question}")(*details), None
        except TemplateError as error:
            self._raised.append(error)
        except Exception as cause:
            self._raised.append(raised_by("the context", cause))
        return None, {
            "message": self._raised[-1].message,
            "exception": len(self._raised) - 1,
            "notFound": isinstance(self._raised[-1], TemplateNotFoundError),
        }

    def _give_program(self) -> dict[str, Any]:
        options = self._program.options
        return {
            "source": asdict(self._program.source),
            "folders": [*filter(None, [options.home]), str(Path.cwd())],
            "helpers": list(options.helpers),
            "strict": options.strict,
            "limits": asdict(options.limits),
        }

    def _give_source(self, name: str, origin: str) -> dict[str, Any]:
        return asdict(self._program.read(name, origin, is_module=False))

    def _give_module(self, name: str, origin: str) -> dict[str, Any]:
        return asdict(self._program.read(name, origin, is_module=True))

    def _give_capture(self, text: str, values: list[Any]) -> str:
        return CURRENT_RUN.get().capture(self.skeleton(text, values), self._program.source.html)

    def _give_call(self, target: str | int, arguments: Any, keywords: Any) -> Any:
        values, helpers = self.values, self._program.options.helpers
        function = helpers[target] if isinstance(target, str) else permitted(values[target])
        self._uncalled.pop(id(function), None)
        if isinstance(function, PybarsHelper) or hasattr(function, "jinja_pass_arg"):
            raise TemplateRenderError(
                f"the helper {target} expects a Handlebars or Jinja context, which JavaScript "
                "templates do not have. Register a plain function"
            )
        name = target if isinstance(target, str) else "in the context"
        given = values.decode(arguments), values.decode(keywords)
        return values.encode(call_helper(name, function, *given))

    def _give_attribute(self, handle: int, name: str) -> Any:
        found = read(self.values[handle], name)
        if found is ABSENT:
            return None
        if type(found) is Method:
            self._uncalled[id(found)] = found
        return self.values.encode(found)

    def _give_text(self, handle: int) -> str:
        return printable(self.values[handle])

    def _give_translate(self, message: str, named: Any, authored: bool, html: bool) -> Any:
        values = self.values.decode(named)
        plural, context = values.pop("plural", None), values.pop("context", None)
        count = values.get("count")
        skeleton = translate(
            message, values, authored=authored, plural=plural, count=count, context=context
        )
        if skeleton.chunks == (HOLE,):
            return self.values.encode(skeleton.values[0])
        return self.values.encode(CURRENT_RUN.get().capture(skeleton, html))
