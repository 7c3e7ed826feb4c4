"""The default driver: one process and one partition, with SQLite as the log."""

from reticent.streams.embedded.driver import EmbeddedDriver, StoreInUse
from reticent.streams.embedded.log import EmbeddedLog

__all__ = ["EmbeddedDriver", "EmbeddedLog", "StoreInUse"]
