"""All that a connector for another platform needs. docs/connectors.md shows how to write one.

Its tests subclass those of `reticent.connectors.testing`.
"""

from reticent.schemas.errors import BadSettings
from reticent.schemas.events import Attachment, Author, Delete, Edit, Message
from reticent.schemas.outputs import Request
from reticent.schemas.settings import Section as ConnectorSettings
from reticent.streams.connectors.base import (
    CannotConnect,
    Connector,
    File,
    Finding,
    Intake,
    Limits,
    MaybeSent,
    Notes,
    NotSent,
    Part,
    PlatformError,
    Rate,
    Refused,
    Setup,
)

__all__ = [
    "Attachment",
    "Author",
    "BadSettings",
    "CannotConnect",
    "Connector",
    "ConnectorSettings",
    "Delete",
    "Edit",
    "File",
    "Finding",
    "Intake",
    "Limits",
    "MaybeSent",
    "Message",
    "NotSent",
    "Notes",
    "Part",
    "PlatformError",
    "Rate",
    "Refused",
    "Request",
    "Setup",
]
