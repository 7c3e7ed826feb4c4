"""The recent lines as seen from the message that is being judged: who spoke to whom, and which lines matter most."""

from reticent.processors.routing.addressee import NOT_NAMES, addressee, first_name, people_in
from reticent.processors.routing.names import Names
from reticent.processors.routing.words import plain
from reticent.schemas.events import Message
from reticent.schemas.routing import NEVER
from reticent.schemas.state import RECENT_LINES, Line

BOT, AUTHOR, OTHER, NOBODY = "bot", "author", "other", "nobody"  # `AUTHOR` wrote the message that is being judged

Turn = tuple[str, str]  # who wrote a line, and whom it was for
TURNS = (
    *((BOT, AUTHOR), (BOT, OTHER), (BOT, NOBODY), (AUTHOR, BOT), (AUTHOR, OTHER), (AUTHOR, NOBODY)),
    *((OTHER, AUTHOR), (OTHER, BOT), (OTHER, OTHER), (OTHER, NOBODY)),
)
NOWHERE = RECENT_LINES  # the place of a line that is not there

_LINES = 16
_NO_LINE = Line("", NEVER, "")


class Conversation:
    """A line's place is the number of lines after it, in the message's thread."""

    def __init__(self, recent: tuple[Line, ...], message: Message, names: Names) -> None:
        thread = [line for line in reversed(recent) if line.thread == message.thread]
        self.people, self.lines = people_in(thread), thread[:_LINES]
        self.texts = [plain(line.text) for line in self.lines]
        self.turns = self._turns(message, names)
        self.speakers = [speaker for speaker, _ in self.turns]
        places = dict(zip(reversed(self.turns), reversed(range(len(self.turns))), strict=True))
        self.latest = {turn: places.get(turn, NOWHERE) for turn in TURNS}  # the place of each kind's last line

        # The places of the bot's last line that the author may be answering, of its last line to anyone, of the
        # author's last line, of anyone else's, and of the line that the bot last answered.
        self.cue = min(self.latest[BOT, AUTHOR], self.latest[BOT, NOBODY])
        self.bot, self.own, self.other = (
            self.speakers.index(speaker) if speaker in self.speakers else NOWHERE for speaker in (BOT, AUTHOR, OTHER)
        )
        self.answered = self._place_of(self.line(self.bot).reply_to)

    def line(self, place: int) -> Line:
        return self.lines[place] if place < len(self.lines) else _NO_LINE

    def text(self, place: int) -> str:
        """In plain letters."""
        return self.texts[place] if place < len(self.texts) else ""

    def turn(self, place: int) -> Turn:
        return self.turns[place] if place < len(self.turns) else (NOBODY, NOBODY)

    def _place_of(self, message: str | None) -> int:
        return next((place for place, line in enumerate(self.lines) if line.id == message), NOWHERE)

    def _turns(self, message: Message, names: Names) -> list[Turn]:
        person, name, people = message.author.id, first_name(message.author.name or message.author.id), self.people
        written = name if len(name) > 2 or not name.isascii() else name + ","  # or it is found inside other words
        turns, has_written, names_bot = [], False, names.search
        for line, text in zip(self.lines, self.texts, strict=True):
            speaker = BOT if line.own else AUTHOR if line.author == person else OTHER
            if line.own and line.author:
                listener = AUTHOR if line.author == person else OTHER
            elif line.reply_to and line.reply_to != line.thread:
                listener = self._replied_to(line, person)
            elif speaker != AUTHOR and written in text:
                listener = AUTHOR
            elif speaker != BOT and names_bot(text):
                listener = BOT
            else:
                opening = text.partition(" ")[0]
                head = opening.rstrip(",:")
                if head in people or (head != opening and head not in NOT_NAMES):
                    is_author = len(head) > 2 and name.startswith(head)
                    listener = BOT if head in names.short_forms else AUTHOR if is_author else OTHER
                else:  # only the author's last line is worth a close reading
                    is_turned = speaker == AUTHOR and not has_written and addressee(line.text, people)
                    listener = OTHER if is_turned else NOBODY
            has_written = has_written or speaker == AUTHOR
            turns.append((speaker, NOBODY if speaker == listener != OTHER else listener))
        return turns

    def _replied_to(self, line: Line, person: str) -> str:
        parent = self.line(self._place_of(line.reply_to))
        if parent.own:
            return BOT
        return NOBODY if parent.author == line.author else AUTHOR if parent.author == person else OTHER
