"""Django's template language, run by Django's own parser, nodes and filters."""

from renderers.plugins import import_extra

import_extra("django", "django")

from renderers.engines.django.engine import DjangoEngine  # noqa: E402

__all__ = ["DjangoEngine"]
