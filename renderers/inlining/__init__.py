"""Moves the rules of `<style>` elements into `style` attributes, as CSS that mail clients read."""

from renderers.inlining.inliner import inline
from renderers.inlining.style_elements import keep_styles
from renderers.markup.css import MARK

__all__ = ["MARK", "inline", "keep_styles"]
