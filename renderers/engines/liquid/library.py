"""Everything that we use of python-liquid, whose modules move between its major versions."""

# mypy: implicit-reexport
# ruff: noqa: F401

from dateutil.parser import parse as parse_date
from liquid import (
    DEFAULT_ENVIRONMENT,
    BlockNode,
    Environment,
    Expression,
    Node,
    Tag,
    Token,
    TokenStream,
    Undefined,
)
from liquid.builtin.content import ContentNode
from liquid.builtin.expressions import (
    FilteredExpression,
    LoopExpression,
    Path,
    StringLiteral,
    logical,
    primitive,
    tokenize,
)
from liquid.builtin.expressions.filtered import Filter as FilterCall
from liquid.builtin.expressions.primitive import Blank, Empty
from liquid.builtin.filters import array, string
from liquid.builtin.filters.extra import escapejs
from liquid.builtin.output import OutputNode
from liquid.builtin.tags.assign_tag import AssignNode
from liquid.builtin.tags.capture_tag import CaptureNode
from liquid.builtin.tags.case_tag import CaseNode
from liquid.builtin.tags.comment_tag import CommentNode
from liquid.builtin.tags.cycle_tag import CycleNode
from liquid.builtin.tags.decrement_tag import DecrementNode
from liquid.builtin.tags.echo_tag import EchoNode
from liquid.builtin.tags.for_tag import BreakNode, ContinueNode, ForNode
from liquid.builtin.tags.if_tag import IfNode
from liquid.builtin.tags.ifchanged_tag import IfChangedNode
from liquid.builtin.tags.include_tag import IncludeNode
from liquid.builtin.tags.increment_tag import IncrementNode
from liquid.builtin.tags.render_tag import RenderNode
from liquid.builtin.tags.tablerow_tag import TablerowNode
from liquid.builtin.tags.unless_tag import UnlessNode
from liquid.exceptions import BlockNestingError, FilterArgumentError, LiquidError, LiquidSyntaxError
from liquid.filter import int_arg
from liquid.parser import get_parser
from liquid.token import (
    TOKEN_CONTENT,
    TOKEN_DOT,
    TOKEN_EXPRESSION,
    TOKEN_OUTPUT,
    TOKEN_TAG,
    TOKEN_WORD,
)
