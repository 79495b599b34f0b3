"""Errors meant for people. Each message names the cause; each class has the exit status of the command line."""


class InkauditError(Exception):
    """The work could not be done."""

    exit_status = 1


class UsageError(InkauditError):
    """The call is wrong, and was refused before any work."""

    exit_status = 2


class UnreadableError(InkauditError):
    """One file, page or item cannot be read. In a run it costs only its own row."""
