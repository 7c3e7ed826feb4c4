"""Each route's input and its work. `docs/console.md` lists them."""

from reticent.console.routes import chats, running, settings, teaching, trials
from reticent.console.routes.base import ROUTES, Route

__all__ = ["ROUTES", "Route", "chats", "running", "settings", "teaching", "trials"]
