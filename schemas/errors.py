"""Failures that are the input's fault. Their messages are written for the person who supplied it."""


class ReticentError(Exception):
    """The command cannot go on; its message says why."""


class BadSettings(ReticentError, ValueError):
    """A setting is unknown, misplaced or out of range."""


class BadRecord(ReticentError, ValueError):
    """One record cannot be read; the others can."""
