"""What a failing helper said. The library keeps that out of logs; a developer needs it."""


def with_cause(message: str, error: Exception) -> str:
    cause = error.__cause__
    if cause and type(cause).__name__ in message and str(cause) not in message:
        return f"{message} ({type(cause).__name__}: {cause})"
    return message
