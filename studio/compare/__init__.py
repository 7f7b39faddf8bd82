"""`mailstudio compare`: each email that an application renders, rendered by us too.

The command names a folder in the environment. Each process under it compares its own renders, and
appends the results to a file there.
"""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

    from renderers import Renderer

FOLDER_VARIABLE = "MAILSTUDIO_COMPARE"
#: In that folder, this file asks for fixtures.
SAVE_FIXTURES = "save-fixtures"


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
        from studio.compare.comparer import Comparer
        from studio.compare.jinja import attach

        attach(environment, Comparer(lambda: renderer, locale))
