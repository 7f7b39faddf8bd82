"""Why a message cannot be built or sent."""


class MailError(Exception):
    """`str(error)` is for the person who sent the message, and may quote an address.

    Log and store `summary`, which quotes nothing from the message and masks addresses.
    Neither holds a password.
    """

    def __init__(self, summary: str, detail: str | None = None) -> None:
        super().__init__(detail or summary)
        self.summary = summary

    def __reduce__(self) -> tuple[object, ...]:
        # By default, pickle would call a subclass's `__init__` with only the message.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class InvalidMessageError(MailError, ValueError):
    """A header, an attachment or the text cannot be sent as it is."""


class AddressError(InvalidMessageError):
    """An address is malformed or missing."""


class TooManyRecipientsError(AddressError):
    """A test was addressed to more people than it may be."""


class TransportUrlError(MailError, ValueError):
    """A transport's URL is malformed."""
