"""Bringing a project's `.po` catalogues up to date with its emails."""

from studio.extract.plan import ExtractError, Update, plan_updates

__all__ = ["ExtractError", "Update", "plan_updates"]
