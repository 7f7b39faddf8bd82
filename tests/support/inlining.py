"""The inliner by itself, with no cache."""

from renderers.cache import RepeatCache
from renderers.inlining import inline


def inline_css(html, budget):
    return inline(html, budget, RepeatCache(0)).html
