"""Behaviour settings: all that can change a decision or a prompt. They enter the log, and a chat may override them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from reticent.schemas import coefficients
from reticent.schemas.fields import OptionalId, Unit
from reticent.schemas.state import RECENT_LINES

Language = Literal["en", "ru", "zh", "es", "de", "pt", "uk"]
Seconds = Annotated[float, Meta(ge=0, le=366 * 86_400)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Few = Annotated[int, Meta(ge=0, le=100)]
Name = Annotated[str, Meta(min_length=1, max_length=128)]

_Weight = Annotated[float, Meta(ge=-1000, le=1000)]
_Rate = Annotated[float, Meta(gt=0, lt=2)]  # outside it, the equations never settle
_Level = Annotated[float, Meta(ge=0, le=10)]
_FIVE, _SIX = Meta(min_length=5, max_length=5), Meta(min_length=6, max_length=6)
_Row = Annotated[tuple[_Weight, ...], _FIVE]


def about(description: str) -> Meta:
    return Meta(description=description)


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Bot(Section, frozen=True):
    id: Annotated[OptionalId, about("The bot's user id. A connector fills it in.")] = ""
    username: Annotated[OptionalId, about("Its handle, without the @. A connector fills it in.")] = ""
    names: Annotated[
        tuple[Name, ...], Meta(max_length=64), about("What people call it, with every inflected form.")
    ] = ()
    language: Annotated[
        Language, about("The language of command replies and notices: en, ru, zh, es, de, pt or uk.")
    ] = "en"
    timezone: Annotated[Name, about("The chat's time zone, for dates and reminders, such as Europe/Berlin.")] = "UTC"


class Persona(Section, frozen=True):
    text: Annotated[
        str, Meta(max_length=16_000), about("The bot's voice. Or set `file` to engineer, host, priyatel or a path.")
    ] = "You are a helpful member of a group chat. Answer briefly and plainly, in the language of the question."


class Access(Section, frozen=True):
    chats: Annotated[tuple[Name, ...], about("The only chats to serve. Empty means all.")] = ()


class Routing(Section, frozen=True):
    confidence: Annotated[Unit, about("How sure an inferred address must be for the bot to speak.")] = 0.45
    quiet_seconds: Annotated[Seconds, about("How long the bot stops guessing with one who asks for quiet.")] = 900


class Share(Section, frozen=True):
    max: Annotated[Unit, about("Above this share of the recent messages, the bot holds back.")] = 0.5
    inferred_max: Annotated[Unit, about("The same for a message that does not explicitly call it.")] = 0.4
    unasked_max: Annotated[Unit, about("The same for speaking unasked.")] = 0.15
    window_seconds: Annotated[Seconds, about("How far back the share is measured.")] = 600
    window_messages: Annotated[int, Meta(ge=2, le=RECENT_LINES), about("Over how many messages at most.")] = 20
    min_messages: Annotated[int, Meta(ge=1, le=8), about("With fewer messages than this, no ceiling applies.")] = 8
    action: Annotated[Literal["silent", "pending"], about("What a call above the ceiling gets.")] = "silent"


class Cooldown(Section, frozen=True):
    seconds: Annotated[Seconds, about("The least time between two answers in a group.")] = 10
    stretch: Annotated[float, Meta(ge=1, le=100), about("How many times longer it grows as the bot dominates.")] = 8
    hurry: Annotated[
        bool, about("At a low share, shorten it so that no question waits over 30 s. Setting `seconds` turns this off.")
    ] = True


class Chain(Section, frozen=True):
    max_answers: Annotated[Few, about("Answers in a row to one person in a group.")] = 6
    reset_seconds: Annotated[Seconds, about("The pause that ends such a row.")] = 300


class Loop(Section, frozen=True):
    max_turns: Annotated[int, Meta(ge=0, le=3), about("Turns for other bots until a human writes.")] = 3


class Repeat(Section, frozen=True):
    seconds: Annotated[Seconds, about("For how long the same question from the same person is a repeat.")] = 120


class Stale(Section, frozen=True):
    seconds: Annotated[Seconds, about("A message that arrives later than this is context only.")] = 300


class Reaction(Section, frozen=True):
    confidence: Annotated[Unit, about("How sure the bot must be that an emoji is enough.")] = 0.8
    per_minute: Annotated[Few, about("Reactions to acknowledgements a minute in one chat; 0 turns signs off too.")] = 3
    signs: Annotated[bool, about("React to a call that is refused or must wait long.")] = True


class Pacing(Section, frozen=True):
    fragment_seconds: Annotated[Seconds, about("How long to wait for the rest of an unfinished turn.")] = 8
    album_seconds: Annotated[Seconds, about("How long to wait for the rest of an album.")] = 2
    deadline_seconds: Annotated[Seconds, about("An action that is not out by then is dropped.")] = 180


class Pending(Section, frozen=True):
    max_seconds: Annotated[Seconds, about("A task that has waited this long expires.")] = 600
    per_person: Annotated[int, Meta(ge=1, le=10), about("Waiting tasks of one person in a group.")] = 3
    per_chat: Annotated[int, Meta(ge=1, le=10), about("Waiting tasks of one chat.")] = 10


class Unasked(Section, frozen=True):
    enabled: Annotated[bool, about("Offer an answer to a question that the room leaves unanswered.")] = False
    needs_source: Annotated[bool, about("Only if a document covers it. A chat's knowledge.path turns it on.")] = False
    wait_seconds: Annotated[Seconds, about("How long people get to answer first.")] = 180
    confidence: Annotated[Unit, about("How sure the bot must be that the message is a question.")] = 0.8


class Budget(Section, frozen=True):
    person_calls: Annotated[Count, about("LLM calls an hour for one person in one chat.")] = 60
    person_tokens: Annotated[Count, about("Tokens an hour for one person in one chat.")] = 200_000
    chat_calls: Annotated[Count, about("LLM calls an hour for one chat.")] = 240
    chat_tokens: Annotated[Count, about("Tokens an hour for one chat.")] = 800_000


class Context(Section, frozen=True):
    tokens: Annotated[Count, about("The budget for all of the chat, its files and its links in one prompt.")] = 3000
    max_age_seconds: Annotated[Seconds, about("How far back the archive and a prompt's background go.")] = 30 * 86_400


class Links(Section, frozen=True):
    enabled: Annotated[bool, about("Read the public pages that a question, or the message it replies to, links.")] = (
        False
    )


class Voice(Section, frozen=True):
    transcribe_all: Annotated[
        bool, about("Transcribe every voice note in a group, so that a spoken call is heard. It needs audio.model.")
    ] = False


class Memory(Section, frozen=True):
    enabled: Annotated[bool, about("Remember facts about participants.")] = True
    max_age_seconds: Annotated[Seconds, about("How long a fact is kept.")] = 180 * 86_400


class Images(Section, frozen=True):
    generate: Annotated[bool, about("Draw a picture when explicitly asked to.")] = False
    cooldown_seconds: Annotated[Seconds, about("The least time between two pictures in a chat.")] = 120
    per_day: Annotated[Few, about("Pictures a day in one chat.")] = 10
    deadline_seconds: Annotated[Seconds, about("A picture that is not out by then is dropped.")] = 360


class Tools(Section, frozen=True):
    allowed: Annotated[
        tuple[Name, ...],
        Meta(max_length=256),
        about("The tools or servers of the [mcp.NAME] tables to offer."),
    ] = ("*",)
    admins_only: Annotated[
        tuple[Name, ...], Meta(max_length=256), about("Those to offer when an admin asks, and never otherwise.")
    ] = ()


class Reminders(Section, frozen=True):
    enabled: Annotated[bool, about("Let people set reminders, with /remind or by asking.")] = True
    per_person: Annotated[Few, about("Reminders of one person in one chat.")] = 10
    per_chat: Annotated[Few, about("Reminders in one chat.")] = 100


class Insights(Section, frozen=True):
    enabled: Annotated[bool, about("Have an LLM read who thinks what. A window costs up to 16 calls.")] = False
    window_messages: Annotated[int, Meta(ge=2, le=RECENT_LINES), about("New messages in one window.")] = 10
    overlap_messages: Annotated[
        int, Meta(ge=0, le=RECENT_LINES), about("Earlier messages shown with them, to which a word may refer back.")
    ] = 5
    min_reward: Annotated[
        float, Meta(ge=0, le=1), about("An insight with a lower reward reaches no memory, state or prompt.")
    ] = 0.5


class Affect(Section, frozen=True):
    preset: Annotated[
        Literal["balanced", "warm", "stoic", "spirited"], about("A temperament: balanced, warm, stoic or spirited.")
    ] = "balanced"
    B: Annotated[tuple[_Row, ...], _FIVE, about("Features to markers.")] = coefficients.B
    R: Annotated[tuple[_Rate, ...], _FIVE, about("The markers' decay rates.")] = coefficients.R
    W: Annotated[tuple[_Row, ...], _SIX, about("Features to state.")] = coefficients.W
    U: Annotated[tuple[_Row, ...], _SIX, about("Markers to state.")] = coefficients.U
    L: Annotated[tuple[_Rate, ...], _SIX, about("The state's return rates.")] = coefficients.L
    S0: Annotated[tuple[_Level, ...], _SIX, about("The baseline.")] = coefficients.S0
    background_weight: Annotated[Unit, about("The part of a step that a message to someone else makes.")] = 0.1
    idle_half_life_seconds: Annotated[Seconds, about("The return to the baseline while idle; 0 turns it off.")] = 1800


class Settings(Section, frozen=True):
    preset: Annotated[Literal["quiet", "normal", "lively"], about("How talkative: quiet, normal or lively.")] = "normal"
    bot: Bot = Bot()
    persona: Persona = Persona()
    access: Access = Access()
    routing: Routing = Routing()
    share: Share = Share()
    cooldown: Cooldown = Cooldown()
    chain: Chain = Chain()
    loop: Loop = Loop()
    repeat: Repeat = Repeat()
    stale: Stale = Stale()
    reaction: Reaction = Reaction()
    pacing: Pacing = Pacing()
    pending: Pending = Pending()
    unasked: Unasked = Unasked()
    budget: Budget = Budget()
    context: Context = Context()
    links: Links = Links()
    voice: Voice = Voice()
    memory: Memory = Memory()
    images: Images = Images()
    tools: Tools = Tools()
    reminders: Reminders = Reminders()
    insights: Insights = Insights()
    affect: Affect = Affect()
