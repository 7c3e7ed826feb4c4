"""One group with Ada (an admin), Bo and the bot, on each platform, behind one interface for the contract suite."""

from typing import NamedTuple

from reticent.schemas import overrides
from reticent.streams.connectors import open_connectors
from tests.support import fake_discord, fake_telegram
from tests.support.synapse import MatrixUser


class Post(NamedTuple):
    id: str
    reply_to: str | None
    text: str
    file: tuple[str, bytes] | None
    pings_crowd: bool


class Venue:
    """A subclass sets these, and has `say`, `edit`, `posts`, `reaction`, `kick`, `is_listening` and `typed`."""

    variable: str  # of the token
    token: str
    settings: dict  # deployment settings
    chat: str
    users: dict  # "ada", "bo" and "bot" to their ids
    send_method = "send"

    def connector(self, monkeypatch, token=None):
        with monkeypatch.context() as patch:
            patch.setenv(self.variable, token or self.token)
            [connector] = open_connectors(overrides.deployment(self.settings))
        return connector

    def fail(self, *faults):
        self.server.fail(self.send_method, *faults)


class TelegramVenue(Venue):
    variable, send_method = "RETICENT_TELEGRAM_TOKEN", "sendMessage"
    too_many_requests = staticmethod(fake_telegram.too_many_requests)

    def __init__(self, server):
        self.server, self.token, self.settings = server, server.token, {"telegram.api_url": server.url}
        self.chat, self._said = str(fake_telegram.GROUP), {}
        self._users = {"ada": fake_telegram.ADA, "bo": fake_telegram.BO, "bot": fake_telegram.BOT}
        self.users = {name: str(user["id"]) for name, user in self._users.items()}
        server.admins[fake_telegram.GROUP].append(fake_telegram.ADA)

    def say(self, text, user="ada", *, mention=False, reply_to=None, image=None):
        text = f"@johnny_bot {text}" if mention else text
        content = {"caption": text, "photo": self.server.photo(image)} if image else {"text": text}
        message = self.server.say(user=self._users[user], reply_to=reply_to and int(reply_to), **content)
        self._said[str(message["message_id"])] = message
        return str(message["message_id"])

    def edit(self, message, text):
        self.server.edit(self._said[message], text)

    def posts(self):
        return [
            Post(str(sent["message_id"]), str(sent["reply_to"]), sent["text"], sent["file"], self._pings(sent))
            for sent in self.server.sent
        ]

    def _pings(self, sent):
        code = [entity["offset"] for entity in sent["entities"] if entity["type"] == "code"]
        return "@everyone" in sent["text"] and sent["text"].index("@everyone") not in code

    def reaction(self, message):
        return self.server.reactions.get((fake_telegram.GROUP, int(message)))

    def kick(self):
        self.server.kicked_from.add(fake_telegram.GROUP)

    def is_listening(self):
        return bool(self.server.called("getUpdates"))

    def typed(self):
        return bool(self.server.called("sendChatAction"))


class DiscordVenue(Venue):
    variable, settings, chat = "RETICENT_DISCORD_TOKEN", {}, fake_discord.CHANNEL

    def __init__(self, server):
        self.server, self.token = server, server.token
        self._users = {"ada": fake_discord.ADA, "bo": fake_discord.BO, "bot": fake_discord.BOT}
        self.users = {name: user["id"] for name, user in self._users.items()}
        self.edit = server.edit
        server.managers.add(self.users["ada"])

    def say(self, text, user="ada", *, mention=False, reply_to=None, image=None):
        text = f"<@{self.users['bot']}> {text}" if mention else text
        return self.server.say(text, user=self._users[user], reply_to=reply_to, image=image)["id"]

    def posts(self):
        return [
            Post(sent["id"], sent["reply_to"], sent.get("content") or "", sent["file"], self._pings(sent))
            for sent in self.server.sent
        ]

    def _pings(self, sent):
        return sent.get("allowed_mentions", {}).get("parse") != []

    def reaction(self, message):
        return self.server.reactions.get(message)

    def too_many_requests(self, seconds):
        return {"status": 429, "retry_after": seconds}

    def kick(self):
        self.server.is_kicked = True

    def is_listening(self):
        return self.server.is_connected

    def typed(self):
        return bool(self.server.typing)


class MatrixVenue(Venue):
    variable = "RETICENT_MATRIX_TOKEN"

    def __init__(self, url, proxy):
        self.ada, self.bo, self.bot = (MatrixUser(url, name) for name in ("Ada", "Bo", "Johnny"))
        self.users = {"ada": self.ada.id, "bo": self.bo.id, "bot": self.bot.id}
        self.chat = self.ada.create_room(self.bo, self.bot)
        self.server, self.token, self.settings = proxy, self.bot.token, {"matrix.homeserver": proxy.url}

    def say(self, text, user="ada", *, mention=False, reply_to=None, image=None):
        content = {"m.mentions": {"user_ids": [self.bot.id] if mention else []}}
        if reply_to:
            content["m.relates_to"] = {"m.in_reply_to": {"event_id": reply_to}}
        if image:
            content |= {"msgtype": "m.image", "url": self.ada.upload(image), "filename": "a.png"}
        return getattr(self, user).say(self.chat, f"Johnny: {text}" if mention else text, **content)

    def edit(self, message, text, user="ada"):
        relation = {"rel_type": "m.replace", "event_id": message}
        content = {"m.relates_to": relation, "m.new_content": {"msgtype": "m.text", "body": text}}
        getattr(self, user).say(self.chat, f"* {text}", **content)

    def posts(self):
        return [self._post(event) for event in self.ada.events(self.chat, "m.room.message", self.bot)]

    def _post(self, event):
        content = event["content"]
        file = (content["body"], self.ada.download(content["url"])) if "url" in content else None
        reply_to = content["m.relates_to"]["m.in_reply_to"]["event_id"]
        pings = content.get("m.mentions", {"room": True}).get("room", False)
        return Post(event["event_id"], reply_to, "" if file else content["body"], file, pings)

    def reaction(self, message):
        relations = [event["content"]["m.relates_to"] for event in self.ada.events(self.chat, "m.reaction", self.bot)]
        return "".join(relation["key"] for relation in relations if relation["event_id"] == message) or None

    def too_many_requests(self, seconds):
        return {"status": 429, "errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": seconds * 1000}

    def kick(self):
        self.ada.call("POST", "rooms", self.chat, "kick", user_id=self.bot.id)

    def is_listening(self):
        return any("since=" in path for path in self.server.paths)

    def typed(self):
        return any("/typing/" in path for path in self.server.paths)
