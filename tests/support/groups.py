"""One group with Ada (an admin), Bo and the bot on each platform, as the contract tests need it."""

from reticent.connectors.testing import GroupChat, Post
from tests.support import fake_discord, fake_telegram
from tests.support.synapse import MatrixUser


class ServedGroup(GroupChat):
    """Its `server` is a `FakeServer`."""

    send_method = "send"

    def fail(self, *faults):
        self.server.fail(self.send_method, *faults)

    def stop_server(self):
        self.server.stop()

    def start_server(self):
        self.server.start()

    def reply(self, message, text, user="bo"):
        return self.say(text, user, reply_to=message)

    def send_file(self, file, caption):
        return self.say(caption, file=file)


class TelegramGroup(ServedGroup):
    name, send_method = "telegram", "sendMessage"

    def __init__(self, server):
        self.server, self.settings = server, {"telegram.api_url": server.url}
        self.secrets = {"RETICENT_TELEGRAM_TOKEN": server.token}
        self.chat, self._said = str(fake_telegram.GROUP), {}
        self._users = {"ada": fake_telegram.ADA, "bo": fake_telegram.BO, "bot": fake_telegram.BOT}
        self.users = {name: str(user["id"]) for name, user in self._users.items()}
        server.admins[fake_telegram.GROUP].append(fake_telegram.ADA)

    def say(self, text, user="ada", *, mention=False, reply_to=None, file=None):
        text = f"@johnny_bot {text}" if mention else text
        content = {"text": text}
        if file and file.media_type.startswith("image/"):
            content = {"caption": text, "photo": self.server.photo(file.content)}
        elif file:
            content = {"caption": text, "document": self.server.document(*file)}
        message = self.server.say(user=self._users[user], reply_to=reply_to and int(reply_to), **content)
        self._said[str(message["message_id"])] = message
        return str(message["message_id"])

    def edit(self, message, text):
        self.server.edit(self._said[message], text)

    def posts(self):
        return [
            Post(sent["text"], str(sent["message_id"]), str(sent["reply_to"]), sent["file"], self._pings(sent))
            for sent in self.server.sent
        ]

    def _pings(self, sent):
        code = [entity["offset"] for entity in sent["entities"] if entity["type"] == "code"]
        return "@everyone" in sent["text"] and sent["text"].index("@everyone") not in code

    def reaction(self, message):
        return self.server.reactions.get((fake_telegram.GROUP, int(message)))

    def limit_rate(self, seconds):
        self.fail(fake_telegram.too_many_requests(seconds))

    def ban(self):
        self.server.kicked_from.add(fake_telegram.GROUP)

    def is_listening(self):
        return bool(self.server.called("getUpdates"))

    def has_seen_typing(self):
        return bool(self.server.called("sendChatAction"))


class DiscordGroup(ServedGroup):
    name, settings, chat = "discord", {}, fake_discord.CHANNEL

    def __init__(self, server):
        self.server, self.secrets = server, {"RETICENT_DISCORD_TOKEN": server.token}
        self._users = {"ada": fake_discord.ADA, "bo": fake_discord.BO, "bot": fake_discord.BOT}
        self.users = {name: user["id"] for name, user in self._users.items()}
        self.edit = server.edit
        server.managers.add(self.users["ada"])

    def say(self, text, user="ada", *, mention=False, reply_to=None, file=None):
        text = f"<@{self.users['bot']}> {text}" if mention else text
        return self.server.say(text, user=self._users[user], reply_to=reply_to, file=file)["id"]

    def posts(self):
        return [
            Post(sent.get("content") or "", sent["id"], sent["reply_to"], sent["file"], self._pings(sent))
            for sent in self.server.sent
        ]

    def _pings(self, sent):
        return sent.get("allowed_mentions", {}).get("parse") != []

    def reaction(self, message):
        return self.server.reactions.get(message)

    def limit_rate(self, seconds):
        self.fail({"status": 429, "retry_after": seconds})

    def ban(self):
        self.server.is_kicked = True

    def is_listening(self):
        return self.server.is_connected

    def has_seen_typing(self):
        return bool(self.server.typing)


class MatrixGroup(ServedGroup):
    name = "matrix"

    def __init__(self, url, proxy, member=MatrixUser, **room):
        self.url, self.ada, self.bo, self.bot = url, member(url, "Ada"), member(url, "Bo"), MatrixUser(url, "Johnny")
        self.users = {"ada": self.ada.id, "bo": self.bo.id, "bot": self.bot.id}
        self.chat = self.ada.create_room(self.bo, self.bot, **room)
        self.server, self.settings = proxy, {"matrix.homeserver": proxy.url}
        self.secrets = {"RETICENT_MATRIX_TOKEN": self.bot.token}

    def use_password(self):
        self.settings["matrix.user"] = self.bot.id
        self.secrets = {"RETICENT_MATRIX_PASSWORD": self.bot.password}

    def say(self, text, user="ada", *, mention=False, reply_to=None, file=None):
        content = {"m.mentions": {"user_ids": [self.bot.id] if mention else []}}
        if reply_to:
            content["m.relates_to"] = {"m.in_reply_to": {"event_id": reply_to}}
        if file:
            kind = "m.image" if file.media_type.startswith("image/") else "m.file"
            info = {"mimetype": file.media_type, "size": len(file.content)}
            content |= {"msgtype": kind, "filename": file.name, "info": info} | self.ada.upload(file.content)
        return getattr(self, user).say(self.chat, f"Johnny: {text}" if mention else text, **content)

    def edit(self, message, text, user="ada"):
        relation = {"rel_type": "m.replace", "event_id": message}
        content = {"m.relates_to": relation, "m.new_content": {"msgtype": "m.text", "body": text}}
        getattr(self, user).say(self.chat, f"* {text}", **content)

    def posts(self):
        return [self._post(event) for event in self.ada.events(self.chat, "m.room.message", self.bot)]

    def _post(self, event):
        content = event["content"]
        file = (content["body"], self.ada.download(content)) if "info" in content else None
        reply_to = content["m.relates_to"]["m.in_reply_to"]["event_id"]
        pings = content.get("m.mentions", {"room": True}).get("room", False)
        return Post("" if file else content["body"], event["event_id"], reply_to, file, pings)

    def reaction(self, message):
        relations = [event["content"]["m.relates_to"] for event in self.ada.events(self.chat, "m.reaction", self.bot)]
        return "".join(relation["key"] for relation in relations if relation["event_id"] == message) or None

    def limit_rate(self, seconds):
        self.fail({"status": 429, "errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": seconds * 1000})

    def ban(self):
        self.ada.call("POST", "rooms", self.chat, "kick", user_id=self.bot.id)

    def is_listening(self):
        return any("since=" in path for path in self.server.paths)

    def has_seen_typing(self):
        return any("/typing/" in path for path in self.server.paths)
