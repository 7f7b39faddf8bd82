"""A WSGI application for an email's web version, its unsubscribe link, and providers' events."""

from studio.recipient_pages.app import create_app, mount

__all__ = ["create_app", "mount"]
