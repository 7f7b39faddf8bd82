"""Markdown emails, and the helpers for Markdown and HTML that an application's users wrote."""
