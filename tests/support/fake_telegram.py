"""A Bot API server on loopback that keeps its own record of what the bot did.

    with FakeTelegram() as telegram:      # telegram.api_url = telegram.url, RETICENT_TELEGRAM_TOKEN = telegram.token
        question = telegram.say("@johnny_bot why?")
        [reply] = telegram.wait_for_sent(1)
        assert reply["reply_to"] == question["message_id"]

It follows the Bot API's documentation and its server's source on offsets, stored update kinds, conflicts, deleted
targets, moves, direct messages to channels, files, limits and reactions. It does not limit rates by itself.
"""

import asyncio
import json
import threading
import time
from collections import defaultdict
from itertools import count

from aiohttp import web

from tests.support.fake_server import FakeServer
from tests.support.waiting import wait_until

GROUP = -1001000000001
DIRECT_MESSAGES = -1002000000002  # the chat that holds all subscribers' messages to one channel
BOT = {"id": 4242, "is_bot": True, "first_name": "Johnny", "username": "johnny_bot"}
ADA = {"id": 1, "is_bot": False, "first_name": "Ada", "username": "ada"}
BO = {"id": 2, "is_bot": False, "first_name": "Bo", "username": "bo_b"}
_EMOJI = (
    "❤ 👍 👎 🔥 🥰 👏 😁 🤔 🤯 😱 🤬 😢 🎉 🤩 🤮 💩 🙏 👌 🕊 🤡 🥱 🥴 😍 🐳 ❤‍🔥 🌚 🌭 💯 🤣 ⚡ 🍌 🏆 💔 🤨 😐 "
    "🍓 🍾 💋 🖕 😈 😴 😭 🤓 👻 👨‍💻 👀 🎃 🙈 😇 😨 🤝 ✍ 🤗 🫡 🎅 🎄 ☃ "
    "💅 🤪 🗿 🆒 💘 🙉 🦄 😘 💊 🙊 😎 👾 🤷‍♂ 🤷 🤷‍♀ 😡"
)
REACTIONS = set(_EMOJI.split())


def too_many_requests(seconds):
    """A fault for `fail`."""
    return {"code": 429, "description": "Too Many Requests", "retry_after": seconds}


class ApiError(Exception):
    pass


def _refusal(code, description, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return web.json_response(body | ({"parameters": parameters} if parameters else {}), status=code)


def _bad_request(description, **parameters):
    return ApiError(_refusal(400, f"Bad Request: {description}", **parameters))


def _chat(chat):
    kind = "private" if chat > 0 else "supergroup" if chat < -(10**12) else "group"
    return {"id": chat, "type": kind, "title": "The group"} | (
        {"is_direct_messages": True} if chat == DIRECT_MESSAGES else {}
    )


class FakeTelegram(FakeServer):
    token = "4242:not-a-real-token"

    def __init__(self, privacy_mode=False):
        super().__init__()
        self.privacy_mode = privacy_mode
        self.calls = []  # (method, parameters) of every call, refused ones too
        self.sent = []  # {chat, message_id, reply_to, thread, text, entities, file, ts}
        self.reactions = {}  # (chat, message id): emoji
        self.updates = []  # not yet confirmed
        self.admins = defaultdict(list)
        self.available_reactions = {}
        self.kicked_from = set()
        self.files = {}
        self.folder = None  # that of a self-hosted server, which serves no file and leaves each there
        self.is_local = False  # with --local, such a server gives whole paths
        self.webhook = None
        self.allowed_updates = []  # as last asked for; updates of other kinds are never created
        self.update_ids = count(1000)
        self._message_ids = defaultdict(lambda: count(1))
        self._messages = {}
        self._moved = {}
        self._polls = 0
        self._last_poll = None, 0.0
        self._lock = threading.RLock()

    def push(self, **update):
        with self._lock:
            if not self.allowed_updates or update.keys() & self.allowed_updates:
                self.updates.append({"update_id": next(self.update_ids), **update})

    def at_once(self):
        """In this context, all that is said reaches the bot in one poll."""
        return self._lock

    def message(self, text=None, *, chat=GROUP, user=ADA, reply_to=None, **fields):
        """A message that exists in the chat, with no update for it. `reply_to` is a message id."""
        message = {"message_id": next(self._message_ids[chat]), "from": user, "chat": _chat(chat)}
        message |= {"date": int(time.time())} | ({} if text is None else {"text": text}) | fields
        if reply_to:
            parent = self._messages[chat, reply_to]
            message["reply_to_message"] = {name: parent[name] for name in parent.keys() - {"reply_to_message"}}
        self._messages[chat, message["message_id"]] = message
        return message

    def say(self, text=None, **fields):
        self.push(message=(message := self.message(text, **fields)))
        return message

    def edit(self, message, text):
        self.push(edited_message=message | {"text": text, "edit_date": int(time.time())})

    def delete(self, message):
        """As on Telegram, the bot is not told."""
        del self._messages[message["chat"]["id"], message["message_id"]]

    def photo(self, content):
        """The `photo` field for a message."""
        self.files[file_id := f"file{len(self.files)}"] = content
        return [{"file_id": file_id, "file_unique_id": file_id, "width": 800, "height": 600}]

    def document(self, name, media_type, content):
        """The `document` field for a message."""
        self.files[file_id := f"file{len(self.files)}"] = content
        about = {"file_name": name, "mime_type": media_type, "file_size": len(content)}
        return {"file_id": file_id, "file_unique_id": file_id, **about}

    def migrate(self, old, new):
        self._moved[old] = new
        self.say(chat=old, migrate_to_chat_id=new)
        self.say(chat=new, migrate_from_chat_id=old)

    def called(self, method):
        return [parameters for name, parameters in self.calls if name == method]

    def wait_for_sent(self, number, seconds=60):
        """It blocks; an async test awaits `until(lambda: telegram.sent)`."""
        wait_until(lambda: len(self.sent) >= number, seconds)
        return list(self.sent)

    def routes(self):
        return [web.post("/bot{token}/{method}", self._call), web.get("/file/bot{token}/photos/{id}.jpg", self._file)]

    async def _file(self, request):
        is_served = request.match_info["token"] == self.token and not self.folder
        content = self.files.get(request.match_info["id"]) if is_served else None
        return web.Response(body=content, status=200 if content else 404)

    async def _call(self, request):
        if request.match_info["token"] != self.token:
            return _refusal(401, "Unauthorized")
        method, parameters = request.match_info["method"], await _parameters(request)
        self.calls.append((method, parameters))

        async def act():
            if not hasattr(self, f"_{method}"):
                return _refusal(404, "Not Found")
            try:
                self._check_chat(parameters.get("chat_id"))
                return web.json_response({"ok": True, "result": await getattr(self, f"_{method}")(**parameters)})
            except ApiError as error:
                return error.args[0]

        return await self.with_fault(method, request, act, _refusal)

    def _check_chat(self, chat):
        if chat in self.kicked_from:
            raise ApiError(_refusal(403, "Forbidden: bot was kicked from the supergroup chat"))
        if chat in self._moved:
            raise _bad_request("group chat was upgraded to a supergroup chat", migrate_to_chat_id=self._moved[chat])
        if chat is not None and chat not in self._message_ids:
            raise _bad_request("chat not found")

    async def _getMe(self):
        return BOT | {"can_read_all_group_messages": not self.privacy_mode}

    async def _getUpdates(self, offset=0, timeout=0, limit=100, allowed_updates=None, **_):
        if self.webhook:
            raise ApiError(_refusal(409, "Conflict: can't use getUpdates method while webhook is active"))
        self.allowed_updates = self.allowed_updates if allowed_updates is None else allowed_updates
        (last_offset, last_time), self._last_poll = self._last_poll, (offset, time.monotonic())
        if self.updates and offset == last_offset and time.monotonic() < last_time + 0.5:
            limit = 1
        poll = self._polls = self._polls + 1
        deadline = time.monotonic() + timeout
        while True:
            with self._lock:
                self.updates[:] = [update for update in self.updates if update["update_id"] >= offset]
                if self.updates or time.monotonic() >= deadline:
                    return self.updates[:limit]
            await asyncio.sleep(0.01)
            if poll != self._polls:
                raise ApiError(_refusal(409, "Conflict: terminated by other getUpdates request"))

    async def _setWebhook(self, **webhook):
        self.webhook, self.allowed_updates = webhook, webhook.get("allowed_updates", self.allowed_updates)
        return True

    async def _getWebhookInfo(self):
        return {"url": (self.webhook or {}).get("url", ""), "pending_update_count": len(self.updates)}

    async def _sendMessage(self, text, entities=(), **place):
        length = len(text.encode("utf-16-le")) // 2
        if not text.strip() or length > 4096:
            raise _bad_request("message is too long" if text.strip() else "message text is empty")
        if any(entity["length"] < 1 or entity["offset"] + entity["length"] > length for entity in entities):
            raise _bad_request("can't parse entities: an entity is outside the text")
        return self._post(text, list(entities), None, **place)

    async def _sendPhoto(self, photo, **place):
        return self._post("", [], photo, **place)

    async def _sendDocument(self, document, **place):
        return self._post("", [], document, **place)

    def _post(self, text, entities, file, chat_id, reply_parameters=None, message_thread_id=None, **more):
        if chat_id == DIRECT_MESSAGES and not more.get("direct_messages_topic_id"):
            raise _bad_request("channel direct messages topic must be specified")
        target = reply_parameters["message_id"] if reply_parameters else None
        if target and (chat_id, target) not in self._messages:
            if not reply_parameters.get("allow_sending_without_reply"):
                raise _bad_request("message to be replied not found")
            target = None
        message = self.message(text, chat=chat_id, user=BOT, reply_to=target)
        place = {"chat": chat_id, "message_id": message["message_id"], "reply_to": target, "thread": message_thread_id}
        self.sent.append(place | {"text": text, "entities": entities, "file": file, "ts": time.time()})
        return message

    async def _setMessageReaction(self, chat_id, message_id, reaction):
        [emoji] = [one["emoji"] for one in reaction]
        if (chat_id, message_id) not in self._messages:
            raise _bad_request("message to react not found")
        if emoji not in self.available_reactions.get(chat_id, REACTIONS):
            raise _bad_request("REACTION_INVALID")
        self.reactions[chat_id, message_id] = emoji
        return True

    async def _sendChatAction(self, **_):
        return True

    async def _getChat(self, chat_id):
        if chat_id not in self.available_reactions:
            return _chat(chat_id)
        reactions = [{"type": "emoji", "emoji": emoji} for emoji in self.available_reactions[chat_id]]
        return _chat(chat_id) | {"available_reactions": reactions}

    async def _getChatAdministrators(self, chat_id):
        return [{"status": "creator", "is_anonymous": False, "user": user} for user in self.admins[chat_id]]

    async def _getFile(self, file_id):
        if file_id not in self.files:
            raise _bad_request("invalid file_id")
        path = f"photos/{file_id}.jpg"
        if self.folder:
            (stored := self.folder / self.token / path).parent.mkdir(parents=True, exist_ok=True)
            stored.write_bytes(self.files[file_id])
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": str(stored) if self.is_local else path}


async def _parameters(request):
    """From JSON or a form. An uploaded file becomes (name, bytes)."""
    if request.content_type == "application/json":
        return await request.json()
    parameters = {}
    for name, value in (await request.post()).items():
        if isinstance(value, web.FileField):
            parameters[name] = value.filename, value.file.read()
        else:
            structured = name != "text" and (value[:1] in ("{", "[") or value.lstrip("-").isdigit())
            parameters[name] = json.loads(value) if structured else value
    return parameters
