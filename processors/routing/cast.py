"""Who spoke to whom in the recent lines, written as a string, which is cheap to search and count in.

Each line is two letters, the latest first. Its voice is B for the bot, A for the author of the message being judged, or
O for another. Its aim is the same in lower case, or "-" if it does not show. So "BaAb" is a call and the bot's answer.
"""

from reticent.processors.routing.addressee import NOT_NAMES, People, addressee, first_name
from reticent.processors.routing.names import Names
from reticent.schemas.events import Author
from reticent.schemas.state import Line


def cast_of(lines: list[Line], texts: list[str], author: Author, people: People, names: Names) -> str:
    """`texts` are those of the lines, in lower case."""
    person, name = author.id, first_name(author.name or author.id)
    written = name if len(name) > 2 or not name.isascii() else name + ","  # or it is found inside other words
    cast, names_bot = "", names.search
    for line, text in zip(lines, texts, strict=True):
        voice = "B" if line.own else "A" if line.author == person else "O"
        if line.own and line.author:
            aim = "a" if line.author == person else "o"
        elif line.reply_to:
            aim = _replied_to(line, lines, person)
        elif voice != "A" and written in text:
            aim = "a"
        elif voice != "B" and names_bot(text):
            aim = "b"
        else:
            opening = text.partition(" ")[0]
            head = opening.rstrip(",:")
            if head in people or (head != opening and head not in NOT_NAMES):
                aim = "b" if head in names.short_forms else "a" if len(head) > 2 and name.startswith(head) else "o"
            else:  # only the author's last line is worth a close reading
                aim = "o" if voice == "A" and "A" not in cast and addressee(line.text, people) else "-"
        cast += voice + aim
    return cast.replace("Aa", "A-").replace("Bb", "B-")


def _replied_to(line: Line, lines: list[Line], person: str) -> str:
    for parent in lines:
        if parent.id == line.reply_to:
            return (
                "b" if parent.own else "-" if parent.author == line.author else "a" if parent.author == person else "o"
            )
    return "o"
