"""A Faust app that keeps each chat's state, markers and bot share in tables. Add your own agents to it.

    faust -A reticent.faust worker

It is set up from the file that RETICENT_CONFIG names, or else from `reticent.toml` in the current folder.
"""

import os
from pathlib import Path

from reticent.schemas.outputs import StatusUpdate
from reticent.streams.faust.app import TablesApp
from reticent.streams.settings.file import find_settings

__all__ = ["StatusUpdate", "app", "bot_share", "decisions", "markers", "state", "statuses"]

_named = os.environ.get("RETICENT_CONFIG")
app = TablesApp(find_settings(Path(_named) if _named else None).deployment)

decisions, statuses = app.decisions, app.statuses
state, markers, bot_share = app.tables["state"], app.tables["markers"], app.tables["bot_share"]
