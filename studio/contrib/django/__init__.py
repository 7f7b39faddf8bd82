"""A Django project's own emails. Add this package to `INSTALLED_APPS`."""

from studio.contrib.django.backend import QueueBackend, mail_queue
from studio.contrib.django.sending import render_email, send_email

__all__ = ["QueueBackend", "mail_queue", "render_email", "send_email"]
