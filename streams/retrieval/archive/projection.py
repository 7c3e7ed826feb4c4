"""Writes the log's events into the archive. The settings come from the log too, so a rebuild ends the same way."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.configuration import Overlay, Profile, Profiles
from reticent.processors.chat.history import RECEIPT_IDS
from reticent.processors.chat.overrides import merged
from reticent.processors.context import scope_of
from reticent.processors.context.quoting import cut
from reticent.processors.handlers.commands import command_name
from reticent.processors.memory.insights import trusted_opinions
from reticent.processors.routing import AddressingModel
from reticent.schemas import events
from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadSettings
from reticent.schemas.events import Configuration, Event, Message, Outcome
from reticent.schemas.ids import appended, checksum
from reticent.schemas.settings import Settings
from reticent.schemas.state import Line
from reticent.streams.retrieval.archive import erasing, opinions
from reticent.streams.retrieval.archive.posts import Details, Post, Quoted
from reticent.streams.retrieval.archive.tables import Chat, Tables

MAX_MESSAGES = 100_000  # of one chat
MAX_TEXT_TOKENS = 25_000
MAX_ATTACHMENTS = MAX_LINKS = 10
MAX_LINK_CHARS = 2000
MAX_TITLE_CHARS = 200
MAX_TOPICS = 500

_ARCHIVED = Message | events.Edit | events.Delete | events.Erasure | events.Transcript | events.Insight | Outcome


class Projection:
    """With `backfill`, it also takes the part of a log that was written before there was an archive."""

    def __init__(self, tables: Tables, addressing: AddressingModel, overlay: Overlay, *, backfill: bool) -> None:
        self._tables, self._addressing, self._overlay = tables, addressing, overlay
        logged = tables.recall("configuration")
        configuration = decode(logged, Configuration) if isinstance(logged, bytes) else Configuration()
        self._profiles = Profiles(configuration, overlay, addressing)
        self._has_begun = backfill or bool(tables.recall("begun"))
        self.has_removed_words = False  # whose bytes may still be in the file

    def apply(self, event: Event, offset: int, now: float | None) -> None:
        """`now` is the wall clock, by which messages expire. With None, none does."""
        if isinstance(event, events.Edit | events.SettingsChange) and _is_repeat(self._chat(event), event.receipt):
            return
        with suppress(BadSettings):  # the fold refuses such an event too
            if isinstance(event, Configuration):
                self._configure(event)
            elif isinstance(event, events.SettingsChange):
                chat = self._chat(event)
                self._override(chat, merged(chat.details.overrides, event.set))
            elif isinstance(event, events.Snapshot):
                self._override(chat := self._chat(event), event.state.overrides)
                for user, ts in event.state.erased.users.items():
                    chat.note_forgotten(user, ts)
            elif self._has_begun and isinstance(event, _ARCHIVED):
                self._archive(self._chat(event), event, offset, now)
            elif isinstance(event, Message) and "/" in event.text:  # an old /forget still bars quotes of its author
                self._obey(chat := self._chat(event), event, self._profile(chat))

    def _archive(self, chat: Chat, event: _ARCHIVED, offset: int, now: float | None) -> None:
        profile, post = self._profile(chat), None
        is_served = not profile.served or event.chat in profile.served
        match event:
            case Message() if not self._obey(chat, event, profile) and is_served:
                post = self._admit(chat, event, profile)
            case Outcome() if is_served:
                post = self._reply(chat, event)
            case events.Edit() | events.Transcript():
                self._revise(chat, event)
            case events.Insight():
                opinions.note(chat, event, trusted_opinions(event, profile.settings))
            case events.Delete():
                self._erase(chat, [event.id], event.ts)
            case events.Erasure():
                if event.user and event.command:
                    self._forget(chat, event.user, event.command, event.ts)
                self._erase(chat, event.messages, event.ts)
        if post:
            expires = min(post.line.ts, now or post.line.ts) + keep_seconds(profile.settings)
            if now is None or expires > now:
                place = chat.add(post, offset, expires)
                if place - chat.places.start > MAX_MESSAGES:
                    chat.remove(chat.before(place - MAX_MESSAGES + 1))

    def _obey(self, chat: Chat, message: Message, profile: Profile) -> bool:
        """Whether it is a command. A /forget acts at once: its erasure comes later or, in an old log, never."""
        name = "/" in message.text and command_name(profile.settings, message, profile.router.spot(message).text)
        if name == "forget":
            self._forget(chat, message.author.id, message.id, _time_of(message, profile.settings))
        return bool(name)

    def _forget(self, chat: Chat, user: str, command: str, ts: float) -> None:
        """Once for each command: a second time, it would erase what the person has written since."""
        if not chat.is_erased(command):
            erasing.forget(chat, user, ts)
            self._erase(chat, [command], ts)

    def _erase(self, chat: Chat, ids: Sequence[str], ts: float) -> None:
        erasing.erase(chat, ids, ts)
        self.has_removed_words = True

    def _admit(self, chat: Chat, message: Message, profile: Profile) -> Post | None:
        ts, own = _time_of(message, profile.settings), profile.is_bot(message.author)
        if message.erased or chat.is_erased(message.id) or chat.find(message.id):
            return None
        if ts < chat.forgot_at(message.author.id) or (own and chat.is_erased(message.reply_to)):
            return None
        _describe(chat, message)
        post, parent = post_of(message, ts), chat.find(message.reply_to) if message.reply_to else None
        if own:
            answered = parent.post.line.author if parent else message.reply_to_author or ""
            post = replace(post, line=replace(post.line, author=answered, name="", own=True))
        return replace(post, quoted=_quoted(chat, message, has_parent=parent is not None))

    def _reply(self, chat: Chat, outcome: Outcome) -> Post | None:
        """It takes the place of the platform's copies of its parts. A notice is no part of the conversation."""
        ids = (*outcome.sent, outcome.id)
        copies = [row for id in ids if (row := chat.find(id)) and row.post.line.own]
        if outcome.kind == "notice":
            chat.remove(copies)
            chat.note_erased(outcome.sent, outcome.ts)
            self.has_removed_words |= bool(copies)
        if outcome.kind != "answer" or not outcome.text or any(map(chat.is_erased, (*ids, outcome.message))):
            return None
        chat.remove(copies)
        asked = row.post.line if (row := chat.find(outcome.message)) else Line("", 0, "")
        line = Line(ids[0], outcome.received_ts or outcome.ts, asked.author, reply_to=outcome.message, own=True)
        return Post(_with_text(replace(line, thread=asked.thread), outcome.text), other_ids=ids[1:])

    def _revise(self, chat: Chat, event: events.Edit | events.Transcript) -> None:
        if not (row := chat.find(event.id)):
            return
        if isinstance(event, events.Transcript):
            post = replace(row.post, transcript=cut(event.text, MAX_TEXT_TOKENS) or row.post.transcript)
        elif row.post.other_ids[1:]:  # the edit is of one part of a reply, and would replace them all
            return
        else:
            post = replace(row.post, line=_with_text(row.post.line, event.text))
        if post.line == row.post.line:
            chat.rewrite(row.place, post)
            return
        # An edit does not say which hidden links are left, nor whether an opinion still holds.
        chat.rewrite(row.place, replace(post, links=(), opinions=()))
        opinions.drop(chat, [post.line.id])
        self.has_removed_words = True

    def _configure(self, configuration: Configuration) -> None:
        old, self._profiles = self._profiles, Profiles(configuration, self._overlay, self._addressing)
        self._tables.note("configuration", encode(configuration))
        if configuration.archived:
            self._has_begun = True
            self._tables.note("begun", 1)
        for chat in self._tables.chats():
            seconds = keep_seconds(self._profile(chat).settings)
            if seconds < keep_seconds(old.of(chat.details.source, chat.details.chat, chat.details.overrides).settings):
                chat.keep_at_most(seconds)

    def _override(self, chat: Chat, overrides: dict[str, object]) -> None:
        if overrides != chat.details.overrides:
            chat.describe(replace(chat.details, overrides=overrides))
            chat.keep_at_most(keep_seconds(self._profile(chat).settings))

    def _chat(self, event: events.ChatEvent) -> Chat:
        return self._tables.chat(event.key) or self._tables.add_chat(event.key, Details(event.source, event.chat))

    def _profile(self, chat: Chat) -> Profile:
        return self._profiles.of(chat.details.source, chat.details.chat, chat.details.overrides)


def keep_seconds(settings: Settings) -> float:
    """However short the chat's limit, a question must stay until it is answered."""
    return max(scope_of(settings).max_age_seconds, settings.pending.max_seconds + settings.pacing.deadline_seconds)


def post_of(message: Message, ts: float) -> Post:
    return Post(
        _with_text(history.line_of(message, ts), message.text),
        username=message.author.username[: history.NAME_CHARS],
        attachments=tuple(map(_bounded, message.attachments[:MAX_ATTACHMENTS])),
        links=tuple(link for link in message.links[:MAX_LINKS] if len(link) <= MAX_LINK_CHARS),
    )


def _bounded(attachment: events.Attachment) -> events.Attachment:
    return replace(attachment, name=attachment.name[-MAX_TITLE_CHARS:])


def _with_text(line: Line, text: str) -> Line:
    kept = cut(text, MAX_TEXT_TOKENS, least_chars=MAX_TEXT_TOKENS)
    return replace(line, text=kept, size=len(kept))


def _time_of(message: Message, settings: Settings) -> float:
    """As in the fold: when it arrived, unless it came late."""
    received = message.received_ts or message.ts
    return message.ts if received - message.ts > settings.stale.seconds else received


def _quoted(chat: Chat, message: Message, *, has_parent: bool) -> Quoted | None:
    author = message.reply_to_author or ""
    quoted = Quoted(author, cut(message.quote, MAX_TEXT_TOKENS))
    if message.reply_to and not has_parent:
        if chat.is_erased(message.reply_to) or chat.forgot_at(author):
            return None
        attachments = tuple(map(_bounded, message.reply_to_attachments[:MAX_ATTACHMENTS]))
        quoted = replace(quoted, text=cut(message.reply_to_text, MAX_TEXT_TOKENS), attachments=attachments)
    return quoted if quoted != Quoted(author) else None


def _is_repeat(chat: Chat, receipt: str) -> bool:
    """A caller may post an event twice. The fold skips the second, which could undo a later change."""
    known, id = chat.details.receipts, checksum(receipt)
    if receipt and id not in known:
        chat.describe(replace(chat.details, receipts=appended(known, id, RECEIPT_IDS)))
    return id in known


def _describe(chat: Chat, message: Message) -> None:
    old, thread, topic = chat.details, message.thread or "", message.topic[:MAX_TITLE_CHARS]
    if message.chat_title:
        chat.describe(replace(old, title=message.chat_title[:MAX_TITLE_CHARS]))
    if topic and topic != old.topics.get(thread):
        topics = [*(old.topics | {thread: topic}).items()][-MAX_TOPICS:]
        chat.describe(replace(chat.details, topics=dict(topics)))
