"""Fills `${NAME}` in a setting from the environment, so that no secret has to stand in the settings file."""

import os
import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from reticent.schemas.codec import encode
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings

SECRET_NAME = re.compile(r"RETICENT_.*(TOKEN|KEY|PASSWORD|SECRET)$")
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


def secrets_of(deployment: Deployment) -> list[str]:
    """Reticent's own, and all that the settings take from the environment. The longest come first."""
    named = set(_VARIABLE.findall(encode(deployment).decode()))
    values = {value.strip() for name, value in os.environ.items() if name in named or SECRET_NAME.match(name)}
    return sorted((value for value in values if len(value) > 6), key=len, reverse=True)


def hide(text: str, secrets: Sequence[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
    return text


def proxy_for(url: str) -> str | None:
    """By HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY."""
    from urllib.request import getproxies, proxy_bypass

    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc.rpartition("@")[2]) or proxy_bypass(address.hostname or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def without_secrets(text: str, *secrets: str) -> str:
    """A peer's own words, for the owner's terminal: one printable line that quotes none of the secrets."""
    words = {word for secret in secrets for word in secret.split() if len(word) > 6}
    text = hide(text, sorted(words, key=len, reverse=True))
    return " ".join("".join(char if char.isprintable() else " " for char in text[:400]).split())
