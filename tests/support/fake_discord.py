"""Discord's REST API and gateway on loopback, for the real discord.py to talk to. It keeps its own record.

It follows Discord's documentation on nonces, references, mentions, intents, threads, history and lengths. It sends
frames uncompressed, has one guild, and cannot show how long the real servers remember a nonce.
"""

import json
import time
from datetime import UTC, datetime
from itertools import count

import discord
import yarl
from aiohttp import web

from tests.support.fake_server import FakeServer

GUILD, CHANNEL, DIRECT, OFFTOPIC, MANAGERS, BOT_ROLE = "100", "200", "201", "202", "300", "301"
MANAGE_GUILD, MESSAGE_CONTENT = 1 << 5, 1 << 15
HAS_MESSAGE_CONTENT = 1 << 19  # among an application's flags
EPOCH_MS = 1_420_070_400_000


def _user(number, name, **fields):
    return {"id": str(number), "username": name, "discriminator": "0", "avatar": None, **fields}


BOT = _user(4242, "johnny_bot", global_name="Johnny", bot=True)
ADA, BO = _user(1, "ada", global_name="Ada"), _user(2, "bo", global_name="Bo")


def _json(body, status=200):
    """discord.py wants the bare content type, and takes a 429 with no Via for a ban."""
    headers = {"Content-Type": "application/json", "Via": "1.1 fake"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def _refusal(status, code=0, **fields):
    return _json({"code": code, "message": "Refused", **fields}, status)


def _bare(message):
    """Unlike an event, the REST API says nothing of the guild or of the author's roles."""
    return {name: message[name] for name in message.keys() - {"guild_id", "member"}}


def _role(role, name, permissions=0, **fields):
    return {"id": role, "name": name, "permissions": str(permissions), "position": 0, **fields}


class FakeDiscord(FakeServer):
    token = "not.a.real-discord-token"

    def __init__(self, content_intent=True):
        super().__init__()
        self.content_intent = content_intent
        self.sent = []  # each request's payload, with `id`, `channel` and `file`
        self.reactions, self.typing = {}, []
        self.managers, self.is_kicked, self.is_connected = set(), False, False
        self.hidden = set()  # channels that the bot may not read
        self.histories_read = []
        self.sign_ins, self.servers = 0, 1
        self._threads = {}
        self._messages, self._files, self._socket = {}, {}, None
        self._sequence = count(1)

    def redirect(self, monkeypatch):
        """Point discord.py here."""
        monkeypatch.setattr(discord.http.Route, "BASE", f"{self.url}/api")
        monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(f"{self.url}/gateway"))

    def message(self, text, *, user=ADA, channel=CHANNEL, reply_to=None, file=None, age=0, **fields):
        """A message that exists, with no event for it. A `file` is its name, media type and content."""
        number = str((int((time.time() - age) * 1000) - EPOCH_MS << 22) + len(self._messages))
        message = {"id": number, "channel_id": channel, "author": user, "content": text, "type": 0}
        message |= {"mentions": [other for other in (BOT, ADA, BO) if f"<@{other['id']}>" in text], "attachments": []}
        message |= {"mention_roles": [BOT_ROLE] if f"<@&{BOT_ROLE}>" in text else [], "mention_everyone": False}
        if channel != DIRECT:
            message |= {"guild_id": GUILD, "member": self._membership(user["id"])}
        if reply_to:
            reference = {"message_id": reply_to, "channel_id": channel}
            message |= {"type": 19, "message_reference": reference, "referenced_message": self._messages[reply_to]}
        if file:
            self._files[number], url = file[2], f"{self.url}/files/{number}"
            about = {"filename": file[0], "content_type": file[1], "size": len(file[2])}
            message["attachments"] = [{"id": number, "url": url, "proxy_url": url, **about}]
        self._messages[number] = message | fields
        return self._messages[number]

    def say(self, text, **fields):
        self.dispatch("MESSAGE_CREATE", message := self.message(text, **fields))
        return message

    def open_thread(self, root, name):
        """It takes the id of the message that it starts from, which stays in the parent channel."""
        about = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": datetime.now(UTC).isoformat()}
        thread = {"id": root, "type": 11, "name": name, "guild_id": GUILD, "parent_id": CHANNEL, "owner_id": ADA["id"]}
        self._threads[root] = thread | {"message_count": 0, "member_count": 1, "thread_metadata": about}
        self.dispatch("THREAD_CREATE", self._threads[root])

    def revoke_token(self):
        self.token = "another"
        self.run(self._socket.close(code=4004))

    def edit(self, message, text):
        edited = {"content": text, "edited_timestamp": datetime.now(UTC).isoformat()}
        self.dispatch("MESSAGE_UPDATE", self._messages[message] | edited)

    def delete(self, message):
        channel, self._messages[message] = self._messages[message]["channel_id"], None
        self.dispatch("MESSAGE_DELETE", {"id": message, "channel_id": channel, "guild_id": GUILD})

    def dispatch(self, name, data):
        """With no bot connected, the event is lost, as on Discord."""
        self.run(self._dispatch(name, data))

    def end_session(self):
        """The bot must identify again, and gets no event until it has."""
        socket, self._socket, self.is_connected = self._socket, None, False
        self.run(socket.send_json({"op": 9, "d": False}))

    def routes(self):
        messages = "/api/channels/{channel}/messages"
        return [
            web.get("/gateway", self._gateway),
            web.get("/files/{message}", self._file),
            web.get("/api/users/@me", self._signed_in(lambda: BOT)),
            web.get("/api/users/@me/guilds", self._signed_in(lambda: [{"id": GUILD}][: self.servers])),
            web.get("/api/gateway/bot", self._signed_in(lambda: {"session_start_limit": self._sign_ins_left()})),
            web.get("/api/channels/{channel}", self._get_thread),
            web.get("/api/oauth2/applications/@me", self._signed_in(self._application)),
            web.post("/api/channels/{channel}/typing", self._typing),
            web.get(f"/api/guilds/{GUILD}/members/{{user}}", self._member),
            web.post(messages, self._create),
            web.get(messages, self._history),
            web.get(messages + "/{message}", self._get),
            web.put(messages + "/{message}/reactions/{emoji}/@me", self._react),
        ]

    def _signed_in(self, body):
        async def answer(request):
            return _json(body()) if request.headers.get("Authorization") == f"Bot {self.token}" else _refusal(401)

        return answer

    def _sign_ins_left(self):
        return {"total": 1000, "remaining": 1000 - self.sign_ins}

    def _application(self):
        application = {"id": BOT["id"], "name": "Johnny", "description": "", "icon": None, "owner": ADA}
        application |= {"bot_public": False, "bot_require_code_grant": False, "verify_key": ""}
        flags = HAS_MESSAGE_CONTENT if self.content_intent else 0
        return application | {"flags": flags, "approximate_guild_count": self.servers}

    def _membership(self, user):
        return {"roles": [MANAGERS] if user in self.managers else [], "flags": 0}

    def _newest_first(self, channel):
        kept = [message for message in list(self._messages.values()) if message and message["channel_id"] == channel]
        return sorted(kept, key=lambda message: -int(message["id"]))

    def _channel(self, channel):
        latest = next((message["id"] for message in self._newest_first(channel)), None)
        about = {"name": f"channel-{channel}", "topic": "Builds and servers"}
        return {"id": channel, "type": 0, "position": 0, "last_message_id": latest, **about}

    async def _dispatch(self, name, data):
        if self._socket is not None and not self._socket.closed:
            await self._socket.send_json({"op": 0, "t": name, "s": next(self._sequence), "d": data})

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40_000}})
        async for frame in socket:
            payload = frame.json()
            self.sign_ins += payload["op"] == 2
            if payload["op"] == 1:
                await socket.send_json({"op": 11})
            elif payload["op"] == 6:  # no session is resumed
                await socket.send_json({"op": 9, "d": False})
            elif payload["op"] == 2 and payload["d"]["intents"] & MESSAGE_CONTENT and not self.content_intent:
                await socket.close(code=4014)
            elif payload["op"] == 2:
                self._socket = socket
                await self._greet()
        return socket

    async def _greet(self):
        session = {"session_id": "s", "resume_gateway_url": f"{self.url}/gateway"}
        await self._dispatch("READY", {"user": BOT, "guilds": [{"id": GUILD, "unavailable": True}], **session})
        roles = [_role(GUILD, "@everyone"), _role(MANAGERS, "managers", MANAGE_GUILD)]
        roles.append(_role(BOT_ROLE, "Johnny", tags={"bot_id": BOT["id"]}))
        channels = [self._channel(CHANNEL), self._channel(OFFTOPIC)]
        guild = {"id": GUILD, "name": "The server", "owner_id": "9", "roles": roles, "channels": channels}
        await self._dispatch("GUILD_CREATE", guild | {"threads": list(self._threads.values())})
        self.is_connected = True

    async def _create(self, request):
        if request.content_type == "application/json":
            payload, file = await request.json(), None
        else:
            form = await request.post()
            payload, file = json.loads(form["payload_json"]), (form["files[0]"].filename, form["files[0]"].file.read())
        return await self.with_fault("send", request, lambda: self._post(request, payload, file), _refusal)

    async def _post(self, request, payload, file):
        channel, text = request.match_info["channel"], payload.get("content") or ""
        reference = payload.get("message_reference", {})
        target = str(reference["message_id"]) if reference else None
        if self.is_kicked:
            return _refusal(403, 50001)
        if len(text) > 2000 or len(payload.get("nonce", "")) > 25 or not (text or file):
            return _refusal(400, 50035)
        earlier = (sent for sent in self.sent if payload.get("enforce_nonce") and sent["nonce"] == payload["nonce"])
        if repeat := next(earlier, None):
            return _json(self._messages[repeat["id"]])
        if target and not self._messages.get(target):
            return _refusal(400, 50035, errors={"message_reference": {"_errors": [{"message": "Unknown message"}]}})
        message = self.message(text, user=BOT, channel=channel, reply_to=target)
        self.sent.append(payload | {"id": message["id"], "channel": channel, "reply_to": target, "file": file})
        await self._dispatch("MESSAGE_CREATE", message)
        return _json(message)

    async def _history(self, request):
        channel, before = request.match_info["channel"], int(request.query.get("before", 2**64))

        async def page():
            self.histories_read.append(channel)
            if channel in self.hidden:
                return _refusal(403, 50001)
            older = [message for message in self._newest_first(channel) if int(message["id"]) < before]
            return _json([_bare(message) for message in older[: int(request.query["limit"])]])

        return await self.with_fault("history", request, page, _refusal)

    async def _member(self, request):
        [user] = [user for user in (BOT, ADA, BO) if user["id"] == request.match_info["user"]]
        return _json({"user": user} | self._membership(user["id"]))

    async def _get(self, request):
        message = self._messages.get(request.match_info["message"])
        is_there = message and message["channel_id"] == request.match_info["channel"]
        return _json(_bare(message)) if is_there else _refusal(404, 10008)

    async def _get_thread(self, request):
        thread = self._threads.get(request.match_info["channel"])
        return _json(thread) if thread else _refusal(404, 10003)

    async def _react(self, request):
        if not self._messages.get(request.match_info["message"]):
            return _refusal(404, 10008)
        self.reactions[request.match_info["message"]] = request.match_info["emoji"]
        return web.Response(status=204)

    async def _typing(self, request):
        self.typing.append(request.match_info["channel"])
        return web.Response(status=204)

    async def _file(self, request):
        return web.Response(body=self._files[request.match_info["message"]])
