"""Takes the deployment's secrets out of whatever the console sends, even if somebody pasted one into a chat."""

from typing import Any

import msgspec

from reticent.schemas.codec import encode
from reticent.schemas.deployment import Deployment
from reticent.streams.settings.environment import hide, secrets_of


class Secrets:
    def __init__(self, deployment: Deployment) -> None:
        self._secrets = secrets_of(deployment)
        self._encoded = [encode(secret)[1:-1] for secret in self._secrets]

    def encode(self, value: object) -> bytes:
        body = encode(value)
        if any(secret in body for secret in self._encoded):
            return encode(self._hidden(msgspec.to_builtins(value)))
        return body

    def _hidden(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._hidden(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._hidden(item) for item in value]
        return hide(value, self._secrets) if isinstance(value, str) else value
