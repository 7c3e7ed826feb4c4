"""Reads from a chat's archive all that a question may need. The budget chooses from it later."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from reticent.processors.chat.clock import DAY, HOUR
from reticent.processors.context import Candidates, selection
from reticent.processors.context.budget import LAST_LINES
from reticent.processors.context.periods import Period, period_of
from reticent.schemas.material import Material, Remark, Scope
from reticent.schemas.outputs import Prompt
from reticent.schemas.state import RECENT_LINES, Line
from reticent.streams.retrieval.archive import opinions, ranking
from reticent.streams.retrieval.archive.posts import BY_THE_BOT, Post, Row, as_name, author_term, shown
from reticent.streams.retrieval.archive.tables import Chat
from reticent.streams.retrieval.search import Word, words_of

CHAIN_LINES = 12
EXCHANGES = 3
MATCHES_WITH_NEIGHBOURS = 3
VOICING_LINES = 12
QUESTION_CHARS = 1000
OWN_FILE_SECONDS = HOUR / 4  # for so long, a person's questions may be about the file that they sent
AWAY_SECONDS = HOUR / 2  # an asker's message from before then shows when they were last here
_LEAST_LINE_TOKENS = 8
_MOST_LINES = 2000


class Recalled(NamedTuple):
    candidates: Candidates
    subjects: Sequence[Post]  # the target and its parent
    related: Sequence[Post] = ()  # other messages whose attachments the question may be about


def recall(chat: Chat, prompt: Prompt, transcripts: Mapping[str, str]) -> Recalled | None:
    """None for a prompt that does not say what it was written from."""
    if not (prompt.material and prompt.scope):
        return None
    return _Recall(chat, prompt, prompt.material, prompt.scope, transcripts).all()


class _Recall:
    def __init__(
        self, chat: Chat, prompt: Prompt, material: Material, scope: Scope, transcripts: Mapping[str, str]
    ) -> None:
        self._chat, self._prompt, self._material, self._scope = chat, prompt, material, scope
        self._transcripts = transcripts
        self._find = cache(chat.find)
        self._since = prompt.ts - scope.max_age_seconds
        self._most_lines = min(_MOST_LINES, scope.tokens // _LEAST_LINE_TOKENS)
        self._previous: dict[str, str] = {}
        self._order: dict[str, int] = {}
        # The archive may be ahead of the prompt, and must not show it what came later.
        known = map(self._find, [prompt.message, *(line.id for line in material.lines if not line.own)])
        self._end = max((row.place + 1 for row in known if row), default=chat.places.stop)

    def all(self) -> Recalled:
        chat, material = self._chat, self._material
        asked = [self._whole(line) for line in material.asked]
        parent = self._parent(asked[0])
        thread, details = asked[0].line.thread, chat.details
        root = self._find(thread) if thread not in [post.line.id for post in (*asked, parent) if post] else None
        pointer = self._find(self._prompt.message)  # not among the asked if it is a bare name, but it may quote
        quoting = dict.fromkeys(post.quoted for post in (*asked, *([pointer.post] if pointer else [])))
        whole = replace(
            material,
            asked=tuple(map(self._shown, asked)),
            parent=parent and self._shown(parent),
            root=self._line(root) if root else None,
            quote=" ".join(quoted.selection for quoted in quoting if quoted).strip(),
            title=details.title,
            topic=details.topics.get(thread or "") or details.topics.get("", ""),
            background=(),
        )
        # The fold's own lines stand in for any that the archive lacks, as just after an upgrade.
        own_choice = [self._whole(line) for line in reversed(material.background)]
        candidates = Candidates(
            whole, newest=[*map(self._shown, own_choice)], previous=self._previous, order=self._order
        )
        if self._scope.searches:
            candidates = self._search(candidates, parent)
        subjects = [*asked, *filter(None, [parent])]
        return Recalled(candidates, subjects, self._related(subjects, own_choice, candidates))

    def _related(self, subjects: Sequence[Post], newest: Sequence[Post], candidates: Candidates) -> list[Post]:
        """The rest of the target's album or, if the subjects carry nothing, the likeliest other message that does."""
        first = subjects[0].line
        if any(post.attachments for post in subjects):
            return [post for post in newest if first.album and post.line.album == first.album]
        before = selection.just_posted([post.line for post in reversed(newest)], first)
        if posted := [post for post in newest if post.line is before and post.attachments]:
            return posted
        theirs = [post.line for post in newest[:LAST_LINES] if post.line.author == first.author]
        lines = (
            *candidates.chain,
            *filter(None, [candidates.material.root]),
            *(line for line in theirs if first.ts - line.ts <= OWN_FILE_SECONDS),
            *candidates.matches[:MATCHES_WITH_NEIGHBOURS],
        )
        # Files alone: a voice note is sent to be transcribed only if the question points at it.
        posts = (self._whole(line) for line in lines if line.attachment)
        return [post for post in posts if post.attachments and not any(each.is_speech for each in post.attachments)][:1]

    def _search(self, candidates: Candidates, parent: Post | None) -> Candidates:
        chat, prompt, material = self._chat, self._prompt, candidates.material
        question = " ".join([*(line.text for line in material.asked), material.quote])[:QUESTION_CHARS]
        period, rest = period_of(question, prompt.ts, prompt.timezone)
        the_bot = set(words_of(" ".join(prompt.bot_names)))
        words = [word for word in dict.fromkeys(words_of(rest)) if word not in the_bot]
        within = self._span(self._since, prompt.ts)
        names = ranking.named_members(chat, words, within)
        named_span = self._span(period.start or self._last_seen(), period.end) if period else range(0)
        remarks = self._remarks(material, words, within)
        matches = self._visible(ranking.best_matches(chat, words, names, within, named_span))
        return candidates._replace(
            material=replace(material, remarks=tuple(remarks)),
            chain=self._lines(self._chain(parent)),
            newest=self._newest(candidates.newest),
            exchanges=self._lines(self._visible(self._exchanges(within))),
            voicing=self._lines(row for each in remarks[:VOICING_LINES] if (row := self._find(each.line.id))),
            matches=self._lines(self._with_neighbours(matches)),
            period=self._lines(self._of_period(period, named_span, names)) if period else (),
            catches_up=bool(period and period.catches_up),
        )

    def _remarks(self, material: Material, words: Sequence[Word], within: range) -> list[Remark]:
        """In "what do people think of it?", the thing is in the message replied to, or else the one judged last."""
        subjects = [words]
        if opinions.points_back(words):
            meant = [material.parent.text] if material.parent else [each.entity for each in material.referents[-1:]]
            subjects += [list(dict.fromkeys(words_of(text[:QUESTION_CHARS]))) for text in meant]
        return next(filter(None, (opinions.about(self._chat, subject, within) for subject in subjects)), [])

    def _whole(self, line: Line) -> Post:
        """The fold's line, with all that the archive knows of it."""
        if not (row := self._find(line.id)):
            return Post(line)
        self._line(row)
        return row.post

    def _parent(self, asked: Post) -> Post | None:
        if row := self._find(asked.line.reply_to):
            self._line(row)
            return row.post
        if not (known := self._material.parent):  # the fold also knows of erasures that are older than the archive
            return None
        if not (quoted := asked.quoted):
            return Post(known)
        text = quoted.text or known.text
        line = replace(known, text=text, size=len(text) if quoted.text else known.size)
        return Post(line, attachments=quoted.attachments)

    def _chain(self, parent: Post | None) -> list[Row]:
        chain: list[Row] = []
        while parent and len(chain) < CHAIN_LINES and (row := self._find(parent.line.reply_to)):
            chain.append(row)
            parent = row.post
        return chain

    def _newest(self, own_choice: Sequence[Line]) -> list[Line]:
        """The last hour of the thread or, where it is quiet, its last lines."""
        now = self._prompt.ts
        rows = self._chat.newest(self._material.asked[0].thread, self._most_lines, since=self._since, until=now)
        rows = [row for n, row in enumerate(self._visible(rows)) if n < RECENT_LINES or row.post.line.ts >= now - HOUR]
        lines = {line.id: line for line in (*own_choice, *self._lines(rows))}
        return sorted(lines.values(), key=lambda line: (line.ts, self._order.get(line.id, inf)), reverse=True)

    def _exchanges(self, within: range) -> Iterable[Row]:
        places = self._chat.containing([BY_THE_BOT, author_term(self._prompt.author)], EXCHANGES, within)
        for reply in reversed(self._chat.at(places)):
            yield from filter(None, [self._find(reply.post.line.reply_to), reply])

    def _with_neighbours(self, matches: Sequence[Row]) -> Iterable[Row]:
        """The answer to a question that was found is in the replies to it, or in the next lines."""
        chat, asked = self._chat, {line.id for line in self._material.asked}
        matches = [row for row in matches if row.post.line.id not in asked]
        best = matches[:MATCHES_WITH_NEIGHBOURS]
        yield from best
        for place, post in best:
            near = [
                row for row in chat.at([place - 1, place + 1, place + 2]) if row.post.line.thread == post.line.thread
            ]
            parent = filter(None, [self._find(post.line.reply_to)])
            yield from self._visible([*chat.replies_to(post.line.id, 3), *parent, *reversed(near)])
        yield from matches[len(best) :]

    def _of_period(self, period: Period, span: range, names: Sequence[Word]) -> list[Row]:
        """What the named members wrote then. For a catch-up, everyone's lines too: of too many, a sample."""
        chat, most = self._chat, self._most_lines
        theirs = chat.at(place for name in names for place in chat.containing([as_name(name)], most, span))
        everyone: list[Row] = []
        if (period.catches_up or not names) and most:
            everyone = chat.at(span[:: -(-len(span) // (2 * most)) or 1])
        if thread := self._material.asked[0].thread:
            everyone = [row for row in everyone if row.post.line.thread == thread]
        return [row for rows in (theirs, everyone) for row in _spread(self._visible(rows), most // 4)]

    def _last_seen(self) -> float:
        """When the asker last wrote before this visit, or else a day ago."""
        earlier = self._span(self._since, self._prompt.ts - AWAY_SECONDS)
        last = self._chat.at(self._chat.containing([author_term(self._prompt.author)], 1, earlier))
        return last[0].post.line.ts if last else self._prompt.ts - DAY

    def _span(self, since: float, until: float) -> range:
        span = self._chat.span(max(since, self._since), min(until, self._prompt.ts))
        return range(span.start, min(span.stop, self._end))

    def _visible(self, rows: Iterable[Row]) -> list[Row]:
        return [
            row
            for row in rows
            if self._since <= row.post.line.ts <= self._prompt.ts and (row.place < self._end or row.post.line.own)
            if selection.says_something(row.post.line)
        ]

    def _lines(self, rows: Iterable[Row]) -> list[Line]:
        return [*map(self._line, rows)]

    def _line(self, row: Row) -> Line:
        self._order[row.post.line.id] = row.place
        if row.post.previous:
            self._previous[row.post.line.id] = row.post.previous
        return self._shown(row.post)

    def _shown(self, post: Post) -> Line:
        transcript = self._transcripts.get(post.line.id)
        return shown(replace(post, transcript=transcript) if transcript else post)


def _spread(rows: Sequence[Row], runs: int) -> list[Row]:
    """Ordered so that any first part covers the whole time: the longest line of each run, then the next longest."""
    size = max(1, len(rows) // max(1, runs))
    ranked = []
    for number, start in enumerate(range(0, len(rows), size)):
        run = sorted(rows[start : start + size], key=lambda row: len(row.post.words), reverse=True)
        far_from_the_last = number * 0.618 % 1  # steps of the golden ratio fill an interval evenly
        ranked += [(rank, far_from_the_last, row) for rank, row in enumerate(run)]
    return [row for *_, row in sorted(ranked, key=lambda item: item[:2])]
