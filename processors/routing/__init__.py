"""Is this message for the bot? Rules for explicit signals, and a small model for the next turn of an exchange."""

from reticent.processors.routing.model import AddressingModel
from reticent.processors.routing.names import Call
from reticent.processors.routing.router import Route, Router

__all__ = ["AddressingModel", "Call", "Route", "Router"]
