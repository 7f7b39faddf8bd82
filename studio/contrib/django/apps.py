"""What is set up when Django starts."""

from contextlib import suppress
from importlib.util import find_spec

from django.apps import AppConfig
from django.core import checks
from django.core.exceptions import ImproperlyConfigured

from studio.compare import is_comparing
from studio.contrib.django.bounces import record_event
from studio.contrib.django.conf import check_settings, mail_settings


class MailstudioConfig(AppConfig):
    """Registers the system check, and listens to Anymail's webhooks."""

    name = "studio.contrib.django"
    label = "mailstudio"

    def ready(self) -> None:
        checks.register(check_settings, "mailstudio")
        with suppress(ImproperlyConfigured):  # The system check reports a wrong setting.
            mail_settings().forward_spool()
        if is_comparing():
            from studio.contrib.django.comparing import watch_django

            watch_django()
        if find_spec("anymail"):
            from anymail.signals import tracking

            tracking.connect(record_event)
