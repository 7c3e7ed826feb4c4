"""One module for each chat platform. Each is imported only when its token is set."""

import os
from importlib import import_module

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.streams.connectors.base import Connector

# The variable that holds a platform's token, and the module whose `connect(token, deployment)` serves it.
PLATFORMS = {
    "RETICENT_TELEGRAM_TOKEN": "telegram.connector",
    "RETICENT_MATRIX_TOKEN": "matrix.connector",
    "RETICENT_DISCORD_TOKEN": "discord.connector",
}


def open_connectors(deployment: Deployment) -> list[Connector]:
    """A connector for each platform whose token is in the environment. None has signed in yet."""
    connectors: list[Connector] = []
    for variable, module in PLATFORMS.items():
        if token := os.environ.get(variable, "").strip():
            if not token.isascii() or not token.isprintable() or any(mark in token for mark in " '\"?#"):
                raise ReticentError(f"{variable} is not a token: it holds a space, a quote or another stray character")
            try:
                platform = import_module(f"{__name__}.{module}")
            except ModuleNotFoundError as error:
                extra = f"reticent[{module.partition('.')[0]}]"
                raise ReticentError(f"{variable} is set, but {error.name} is missing: install {extra}") from None
            connectors.append(platform.connect(token, deployment))
    return connectors
