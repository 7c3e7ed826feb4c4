"""Is this message for the bot? Rules for what is certain, and a small model for the rest."""

from reticent.processors.routing.kinds import KindModel
from reticent.processors.routing.model import AddressingModel
from reticent.processors.routing.names import Call
from reticent.processors.routing.router import Route, Router

__all__ = ["AddressingModel", "Call", "KindModel", "Route", "Router"]
