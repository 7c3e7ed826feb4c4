from tests.support.lab import reticent  # noqa: F401
