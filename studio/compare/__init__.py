"""`mailstudio compare`: each email that an application renders, rendered by us too.

The command names a folder in the environment. Each process under it compares its own renders, and
appends the results to a file there.
"""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.compare.channel import FOLDER_VARIABLE

if TYPE_CHECKING:
    import jinja2

    from renderers import Renderer


def is_comparing() -> bool:
    return bool(os.environ.get(FOLDER_VARIABLE))


def watch(
    environment: "jinja2.Environment",
    renderer: "Renderer",
    locale: Callable[[], str | None] = lambda: None,
) -> None:
    """Compare the environment's renders of the renderer's emails. Only `compare` turns this on.

    `locale` gives the language in which the application is rendering.
    """
    if is_comparing():
        from jinja2.filters import do_random

        from studio.compare.comparer import Comparer
        from studio.compare.jinja import attach

        # With Jinja's own filter, ours can be given the item that it picked.
        helpers = {"random": do_random, **renderer.helpers}
        attach(environment, Comparer(lambda: renderer.copy(helpers=helpers), locale))
