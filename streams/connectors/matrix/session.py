"""Signs in with an access token, or with a password. Only a password can replace a token that has expired."""

import asyncio
import logging
from contextlib import suppress

from msgspec import Struct

from reticent.schemas.codec import decode, encode
from reticent.streams.connectors.base import PlatformError, Refused, Setup
from reticent.streams.connectors.matrix.api import MatrixApi

logger = logging.getLogger(__name__)


class Account(Struct):
    user_id: str
    device_id: str = ""  # a token that a server's admin has issued may have none


class _Login(Struct):
    access_token: str = ""
    device_id: str = ""


class Session:
    """The login is stored, since a server allows few of them, and a repeated send is recognised only by its device."""

    def __init__(self, api: MatrixApi, setup: Setup) -> None:
        self._api, self._setup = api, setup
        self._note = f"login:{setup.settings.homeserver.rstrip('/')} {setup.settings.user}"
        self._renewing = asyncio.Lock()
        self._is_temporary = False
        if setup.password:
            api.renew = self._renew
        else:
            api.token = setup.token

    async def open(self) -> Account:
        if not self._api.token:
            await self._renew("")
        return await self._api.call("GET", ("account", "whoami"), Account)

    async def close(self) -> None:
        if self._is_temporary:
            self._api.renew = None
            with suppress(PlatformError):
                await self._api.call("POST", ("logout",), object, json={})

    async def _renew(self, expired: str) -> None:
        async with self._renewing:
            if self._api.token != expired:  # another call has renewed it meanwhile
                return
            login = decode(await self._setup.notes.recall(self._note) or b"{}", _Login)
            if login.access_token in ("", expired):
                if self._setup.read_only:  # a login on the bot's device might end that device's session
                    logger.info("Signing in to Matrix adds a device to the bot's account, until this command ends")
                login = await self._log_in("" if self._setup.read_only else login.device_id)
                self._is_temporary = self._setup.read_only
                await self._setup.notes.note(self._note, encode(login))
            self._api.token = login.access_token

    async def _log_in(self, device: str) -> _Login:
        request = {
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": self._setup.settings.user},
            "password": self._setup.password,
            "initial_device_display_name": "Reticent",
        }
        try:
            return await self._api.log_in(request | ({"device_id": device} if device else {}), _Login)
        except Refused as error:
            raise Refused("unauthorized" if error.reason == "forbidden" else error.reason) from None
