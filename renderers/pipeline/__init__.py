"""From a name, a context and a locale to a finished email. `core` is the way in."""
