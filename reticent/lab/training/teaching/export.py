"""Corrections as scenarios, which `reticent check` runs."""

from collections.abc import Sequence

from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import MessageKey
from reticent.lab.scenarios.draft import Unfaithful, drafted
from reticent.lab.terminal import plain
from reticent.lab.training.teaching.reading import read
from reticent.lab.training.teaching.replaying import Replayed, as_of_today
from reticent.lab.training.teaching.review import has_corrections, teachable
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Correction
from reticent.streams.readers.source import Source


def scenarios(source: Source, setup: Setup, only: MessageKey | None = None, extra: Sequence[Correction] = ()) -> str:
    """Each fails for as long as its correction does not hold. One that cannot be made to is a comment."""
    chats, in_force = read(source, setup, extra, only)
    base, drafts = setup.changed(forced={}).deployed(in_force), []
    for chat in filter(has_corrections, chats):
        for case, want in teachable(Replayed(chat, as_of_today(chat, setup, in_force.weights))):
            try:
                drafts.append(drafted(case, want, base, by_its_end=True))
            except Unfaithful as error:
                drafts.append(f"# {plain(chat.id)}, message {plain(case.moment.message.id)}: {error}\n")
    if not drafts:
        raise ReticentError("the log holds no such correction, or its message is erased or gone")
    return "\n".join(drafts)
