"""Who spoke to whom in the recent lines, seen from the message that is being judged."""

from reticent.processors.routing.addressee import NOT_NAMES, People, addressee, first_name
from reticent.processors.routing.names import Names
from reticent.schemas.events import Author
from reticent.schemas.state import Line

BOT, AUTHOR, OTHER, NOBODY = "bot", "author", "other", "nobody"  # `AUTHOR` wrote the message that is being judged

Turn = tuple[str, str]  # who wrote a line, and whom it was for


def turns_of(lines: list[Line], texts: list[str], author: Author, people: People, names: Names) -> list[Turn]:
    """`lines` are the latest first, and `texts` are theirs in lower case."""
    person, name = author.id, first_name(author.name or author.id)
    written = name if len(name) > 2 or not name.isascii() else name + ","  # or it is found inside other words
    turns, has_written = [], False
    for line, text in zip(lines, texts, strict=True):
        speaker = BOT if line.own else AUTHOR if line.author == person else OTHER
        if line.own and line.author:
            listener = AUTHOR if line.author == person else OTHER
        elif line.reply_to:
            listener = _replied_to(line, lines, person)
        elif speaker != AUTHOR and written in text:
            listener = AUTHOR
        elif speaker != BOT and names.search(text):
            listener = BOT
        else:
            opening = text.partition(" ")[0]
            head = opening.rstrip(",:")
            if head in people or (head != opening and head not in NOT_NAMES):
                is_author = len(head) > 2 and name.startswith(head)
                listener = BOT if head in names.short_forms else AUTHOR if is_author else OTHER
            else:  # only the author's last line is worth a close reading
                listener = OTHER if speaker == AUTHOR and not has_written and addressee(line.text, people) else NOBODY
        has_written = has_written or speaker == AUTHOR
        turns.append((speaker, NOBODY if speaker == listener != OTHER else listener))
    return turns


def _replied_to(line: Line, lines: list[Line], person: str) -> str:
    for parent in lines:
        if parent.id == line.reply_to:
            if parent.own:
                return BOT
            return NOBODY if parent.author == line.author else AUTHOR if parent.author == person else OTHER
    return OTHER
