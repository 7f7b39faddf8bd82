"""Finding the line of a template that a bit of its output came from."""

import re
from collections.abc import Mapping

from renderers.skeleton import HOLE


def find_snippet(snippet: str, texts: Mapping[str, str]) -> tuple[str, int] | None:
    """The likeliest file and line among `texts`. A hole in `snippet` matches any template tag."""
    pieces = snippet.strip().partition("\n")[0].split(HOLE)[:2]
    lead = pieces[0] or pieces[-1]
    if not lead.strip():
        return None
    patterns = ["[{<].{2,200}?".join(re.escape(piece[:200]) for piece in pieces)]
    # Control tags may stand in between, so fall back on ever less of the text.
    if len(pieces) > 1 and pieces[0]:
        patterns += [re.escape(lead[-size:]) + "[{<]" for size in (80, 30, 12, 6)]
    else:
        patterns += [re.escape(lead[:size]) for size in (30, 12)]
    for pattern in patterns:
        for file, text in tuple(texts.items()):
            if found := re.search(pattern, text):
                return file, text.count("\n", 0, found.start()) + 1
    return None
