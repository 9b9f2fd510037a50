"""The one expected failure."""


class Refusal(Exception):
    """What was asked cannot be done. The message is for the user, and is shown without a traceback."""
