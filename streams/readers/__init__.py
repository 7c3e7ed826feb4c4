"""Reads chat logs of any supported format as a stream of events."""

from reticent.streams.readers.files import LogFiles, read_events

__all__ = ["LogFiles", "read_events"]
