"""Spends one budget of tokens on all that could go into a prompt. `fit` gives the order."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from reticent.processors.chat.history import LINE_CHARS, TASK_CHARS
from reticent.processors.context import wording
from reticent.processors.context.quoting import cut, estimate_tokens, tokens_of
from reticent.processors.context.user_turn import age_note
from reticent.schemas.material import Document, Material, Remark
from reticent.schemas.outputs import Prompt
from reticent.schemas.state import Line

LAST_LINES = 8
OLDER_LINE_TOKENS = 300  # so that one long paste does not crowd out many other lines
_LEAST_CUT_TOKENS = 30  # with less room, a text is left out and not cut
_LABEL_TOKENS = 4
_GAP_TOKENS = estimate_tokens(wording.GAP)


class Candidates(NamedTuple):
    """In each list the most wanted line comes first. A line may be in several."""

    material: Material  # whole, and with no background yet
    chain: Sequence[Line] = ()  # what the parent replies to, and so on
    newest: Sequence[Line] = ()
    exchanges: Sequence[Line] = ()  # the asker's last ones with the bot
    voicing: Sequence[Line] = ()  # the remarks' whole messages, since a model may have misread them
    matches: Sequence[Line] = ()  # what the question's words find
    period: Sequence[Line] = ()  # of the time that the question names
    catches_up: bool = False  # the question asks what has happened, so its own words matter little
    previous: Mapping[str, str] = {}  # by a line's id, that of the message before it in its thread
    order: Mapping[str, int] = {}  # by a line's id; it breaks ties of time, and a line without one goes last


def fit(candidates: Candidates, prompt: Prompt, tokens: int) -> Material:
    """Each step may take the given part of what the steps before it have left."""
    budget = _Budget(candidates, prompt, tokens)
    material = budget.take_subjects(candidates.material, 3 / 4)
    root = budget.take_apart(material.root, 1 / 4)
    budget.take_lines(candidates.chain, 1 / 2)
    budget.take_lines(candidates.newest[:LAST_LINES], 2 / 3)
    passages = budget.take_passages(material.passages, 1 / 2)
    remarks = budget.take_remarks(material.remarks, 1 / 4)
    budget.take_lines(candidates.voicing, 1 / 4, OLDER_LINE_TOKENS)
    budget.take_lines(candidates.exchanges, 1 / 4, OLDER_LINE_TOKENS)
    budget.take_lines(candidates.matches, 1 / 5 if candidates.catches_up else 4 / 5, OLDER_LINE_TOKENS)
    budget.take_lines(candidates.period, 1, OLDER_LINE_TOKENS // 2)
    budget.take_lines(candidates.newest, 1, OLDER_LINE_TOKENS)
    background = sorted(budget.chosen.values(), key=lambda line: (line.ts, candidates.order.get(line.id, inf)))
    gaps = [line.id for line in background if budget.follows_gap(line)]
    material = replace(material, root=root, passages=passages, remarks=remarks)
    return replace(material, background=tuple(background), gaps=tuple(gaps))


class _Budget:
    def __init__(self, candidates: Candidates, prompt: Prompt, tokens: int) -> None:
        self._previous, self._prompt, self._left = candidates.previous, prompt, tokens
        self._shown = {line.id for line in candidates.material.lines}
        self._awaited: set[str] = set()  # the messages whose absence a gap marks
        self.chosen: dict[str, Line] = {}

    def take_subjects(self, material: Material, part: float) -> Material:
        """What the question is about shares the room evenly. However small that is, the fold's own lengths stay."""
        asked, parent, documents = material.asked, material.parent, material.documents
        lines = (*asked, *filter(None, [parent]))
        texts = [*(line.text for line in lines), *(document.text for document in documents), material.quote]
        share = _even_share([tokens_of(text[: 8 * self._left]) for text in texts], int(self._left * part))
        material = replace(
            material,
            asked=tuple(_cut_line(line, share, TASK_CHARS // len(asked)) for line in asked),
            parent=parent and _cut_line(parent, share, LINE_CHARS),
            quote=cut(material.quote, share, LINE_CHARS),
            documents=tuple(replace(each, text=cut(each.text, share, LINE_CHARS)) for each in documents),
        )
        self._left -= sum(tokens_of(line.text) for line in material.asked)
        self._left -= sum(map(self._cost, filter(None, [material.parent])))
        self._left -= sum(map(_document_cost, material.documents))
        notes = [material.quote, *(fact.text for fact in material.facts), *(each.entity for each in material.referents)]
        self._left -= sum(tokens_of(note) + _LABEL_TOKENS for note in notes if note)
        return material

    def take_apart(self, line: Line | None, part: float) -> Line | None:
        """A line that has a heading of its own."""
        if line:
            line, cost = self._within(line, int(self._left * part))
            self._left -= cost
        return line

    def take_lines(self, lines: Iterable[Line], part: float, most_each: int | None = None) -> None:
        room = int(self._left * part)
        for whole in lines:
            if whole.id in self._shown:
                continue
            gaps = _GAP_TOKENS * (self.follows_gap(whole) - (whole.id in self._awaited))
            line, cost = self._within(whole, min(room - gaps, most_each or room))
            if not line:
                return
            room, self._left = room - cost - gaps, self._left - cost - gaps
            self.chosen[line.id] = line
            self._shown.add(line.id)
            self._awaited.add(self._previous.get(line.id, ""))

    def take_passages(self, passages: Iterable[Document], part: float) -> tuple[Document, ...]:
        room, taken = int(self._left * part), []
        for whole in passages:
            if (for_text := room - _document_cost(replace(whole, text=""))) < _LEAST_CUT_TOKENS:
                break
            taken.append(passage := replace(whole, text=cut(whole.text, for_text)))
            room, self._left = room - _document_cost(passage), self._left - _document_cost(passage)
        return tuple(taken)

    def take_remarks(self, remarks: Iterable[Remark], part: float) -> tuple[Remark, ...]:
        room, taken = int(self._left * part), []
        for remark in remarks:
            if (cost := self._cost(remark.line) + tokens_of(remark.entity) + 2 * _LABEL_TOKENS) > room:
                break
            taken.append(remark)
            room, self._left = room - cost, self._left - cost
        return tuple(sorted(taken, key=lambda remark: remark.line.ts))

    def follows_gap(self, line: Line) -> bool:
        return line.id in self._previous and self._previous[line.id] not in self._shown

    def _within(self, line: Line, tokens: int) -> tuple[Line | None, int]:
        """As much of the line as fits, and what that costs."""
        if (cost := self._cost(line)) <= tokens:
            return line, cost
        if (for_text := tokens - self._cost(replace(line, text=""))) < _LEAST_CUT_TOKENS:
            return None, 0
        line = _cut_line(line, for_text)
        return line, self._cost(line)

    def _cost(self, line: Line) -> int:
        around = line.name + line.attachment + age_note(line.ts, self._prompt.ts, self._prompt.timezone)
        return tokens_of(line.text) + estimate_tokens(around) + (_LABEL_TOKENS if line.own else 1)


def _even_share(sizes: Sequence[int], room: int) -> int:
    """The most that each may take, when the small ones leave what they do not need to the others."""
    for place, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - place) > room:
            return room // (len(sizes) - place)
        room -= size
    return max(sizes)


def _cut_line(line: Line, tokens: int, least_chars: int = 0) -> Line:
    text = cut(line.text, tokens, least_chars)
    return replace(line, text=text, size=len(text) + max(0, line.size - len(line.text)))


def _document_cost(document: Document) -> int:
    return tokens_of(document.text) + estimate_tokens(document.kind + document.name + document.note) + _LABEL_TOKENS
