"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something the caller gave cannot be used. The message names the cause and, where possible, the fix."""
