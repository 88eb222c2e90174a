"""The error that a user can put right."""


class InputError(ValueError):
    """A fault in the user's files, settings or pipeline. The message names place and cure."""
