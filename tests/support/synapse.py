"""A real Synapse on loopback, its users, and a proxy in front of it that can lose an answer."""

import json
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from urllib.parse import quote

import aiohttp
import httpx
import yarl
from aiohttp import web

from tests.support.fake_server import FakeServer
from tests.support.ports import free_port
from tests.support.waiting import wait_until

_UNLIMITED = {"per_second": 1000, "burst_count": 1000}


@contextmanager
def run_synapse(folder):
    """Yields its URL. It has no federation, so it talks to nobody but the tests.

    Its rate limits are the defaults, but for the two that count by address, which all test users share.
    """
    port = free_port()
    listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http", "resources": [{"names": ["client"]}]}
    settings = {
        "server_name": "localhost",
        "listeners": [listener],
        "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
        "media_store_path": str(folder / "media"),
        "signing_key": "ed25519 a_test " + "A" * 43,
        "macaroon_secret_key": "test",
        "report_stats": False,
        "bcrypt_rounds": 4,
        "trusted_key_servers": [],
        "federation_domain_whitelist": [],
        "enable_registration": True,
        "enable_registration_without_verification": True,
        "rc_registration": _UNLIMITED,
        "rc_login": {"address": _UNLIMITED},
    }
    (folder / "homeserver.yaml").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "synapse.app.homeserver", "-c", "homeserver.yaml"]
    url = f"http://127.0.0.1:{port}"

    def is_up():
        assert process.poll() is None, (folder / "log").read_text()[-2000:]
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        try:
            wait_until(is_up, 180)
            yield url
        finally:
            process.kill()


class MatrixUser:
    _http = httpx.Client(timeout=60)

    def __init__(self, url, name):
        self._url, self.token = url, ""
        username = f"{name.lower()}_{uuid.uuid4().hex[:8]}"
        account = self.call("POST", "register", username=username, password=username, auth={"type": "m.login.dummy"})
        self.id, self.token, self.device = account["user_id"], account["access_token"], account["device_id"]
        self.password = username
        self.call("PUT", "profile", self.id, "displayname", displayname=name)

    def request(self, method, path, **options):
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | options.pop("headers", {})
        response = self._http.request(method, f"{self._url}/_matrix/{path}", headers=headers, **options)
        if response.status_code == 429:
            time.sleep(response.json()["retry_after_ms"] / 1000)
            return self.request(method, path, headers=headers, **options)
        assert response.is_success, response.text
        return response

    def call(self, method, /, *path, **body):
        options = {"params": body} if method == "GET" else {"json": body}
        return self.request(method, "client/v3/" + "/".join(quote(part, safe="") for part in path), **options).json()

    def create_room(self, *members, **options):
        room = self.call("POST", "createRoom", invite=[member.id for member in members], **options)["room_id"]
        for member in members:
            member.call("POST", "rooms", room, "join")
        return room

    def send(self, room, content, kind="m.room.message"):
        return self.call("PUT", "rooms", room, "send", kind, uuid.uuid4().hex, **content)["event_id"]

    def say(self, room, text, **content):
        return self.send(room, {"msgtype": "m.text", "body": text} | content)

    def upload(self, content):
        """The fields of a message that point to it."""
        headers = {"Content-Type": "application/octet-stream"}
        return {"url": self.request("POST", "media/v3/upload", content=content, headers=headers).json()["content_uri"]}

    def download(self, fields):
        return self.request("GET", "client/v1/media/download/" + fields["url"].removeprefix("mxc://")).content

    def events(self, room, kind, sender):
        events = self.call("GET", "rooms", room, "messages", dir="f", limit=1000)["chunk"]
        return [event for event in events if event["type"] == kind and event["sender"] == sender.id]


class Proxy(FakeServer):
    """Passes every call on to `target`. Faults are scripted for "send", or by the last word of a path."""

    def __init__(self, target):
        super().__init__()
        self._target = target
        self.paths, self.methods, self.statuses, self.authorization = [], set(), set(), None

    def routes(self):
        return [web.route("*", "/{path:.*}", self._forward)]

    async def _forward(self, request):
        self.paths.append(request.path_qs)
        self.methods.add(request.method)
        self.authorization = request.headers.get("Authorization")
        body = await request.read()
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers}

        async def act():
            url = yarl.URL(self._target + request.raw_path, encoded=True)
            async with aiohttp.request(request.method, url, data=body or None, headers=headers) as answer:
                self.statuses.add(answer.status)
                return web.Response(body=await answer.read(), status=answer.status, content_type=answer.content_type)

        def refuse(status, **error):
            return web.json_response(error, status=status)

        return await self.with_fault(
            "send" if "/send/" in request.path else request.path.split("/")[-1], request, act, refuse
        )
