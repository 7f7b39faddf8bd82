"""What is set up when Django starts."""

from importlib.util import find_spec

from django.apps import AppConfig
from django.core import checks

from studio.contrib.django.bounces import suppress_recipient
from studio.contrib.django.conf import check_settings


class MailstudioConfig(AppConfig):
    """Registers the system check, and listens to Anymail's webhooks."""

    name = "studio.contrib.django"
    label = "mailstudio"

    def ready(self) -> None:
        checks.register(check_settings, "mailstudio")
        if find_spec("anymail"):
            from anymail.signals import tracking

            tracking.connect(suppress_recipient)
