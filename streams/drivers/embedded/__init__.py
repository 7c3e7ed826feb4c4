"""The default driver: one process and one partition, with SQLite as the log."""

from reticent.streams.drivers.embedded.driver import EmbeddedDriver, StoreInUse
from reticent.streams.drivers.embedded.log import EmbeddedLog

__all__ = ["EmbeddedDriver", "EmbeddedLog", "StoreInUse"]
