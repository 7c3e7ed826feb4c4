"""Fills `${NAME}` in a setting from the environment, so that no secret has to stand in the settings file."""

import os
import re
from collections.abc import Mapping

from reticent.schemas.errors import BadSettings

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def expanded(setting: str, table: Mapping[str, str]) -> dict[str, str]:
    def value_of(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise BadSettings(f"{setting} needs the environment variable {variable[1]}, which is not set")
        return os.environ[variable[1]].strip()

    return {name: _VARIABLE.sub(value_of, value) for name, value in table.items()}


def expanded_headers(setting: str, table: Mapping[str, str]) -> dict[str, str]:
    headers = {name: value.strip() for name, value in expanded(setting, table).items()}
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise BadSettings(f"{setting}: {name!r} holds a character that no HTTP header may have")
    return headers


def without_secrets(text: str, *secrets: str) -> str:
    """A peer's own words, for the owner's terminal: one printable line that quotes none of the secrets."""
    for word in sorted({word for secret in secrets for word in secret.split() if len(word) > 6}, key=len, reverse=True):
        text = text.replace(word, "***")
    return " ".join("".join(char if char.isprintable() else " " for char in text[:400]).split())
