"""Two replays of one log, side by side."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from reticent.lab.inputs.log import Bench, Setup
from reticent.lab.replay.messages import Joiner, MessageKey, Moment, Selection
from reticent.lab.replay.summary import Summary
from reticent.lab.replay.timeline import chat_name, quote, verdict
from reticent.lab.terminal import bold, counted, duration, moment_of, paint, plain, show
from reticent.schemas.codec import encode
from reticent.streams.drivers.replay import Folded, Replay
from reticent.streams.readers.source import Batch

Flip = tuple[Moment, Moment]

_FIGURES: dict[str, tuple[Callable[[Summary], float], Callable[[float], str]]] = {
    "Answers (LLM calls)": (lambda summary: summary.calls, "{:,}".format),
    "Reactions": (lambda summary: summary.count("reaction"), "{:,}".format),
    "Made to wait": (lambda summary: summary.count("pending"), "{:,}".format),
    "Silent": (lambda summary: summary.count("silent"), "{:,}".format),
    "The bot's share": (lambda summary: round(summary.share, 3), "{:.1%}".format),
    "Mean wait of an answer": (lambda summary: round(summary.mean_wait, 1), duration),
    "Longest wait": (lambda summary: round(summary.longest_wait, 1), duration),
}


class Comparison:
    """Pairs each message's final decisions. It holds only those that one side has not reached yet."""

    def __init__(self, selection: Selection, titles: Mapping[str, str]) -> None:
        self.summaries = (Summary(), Summary())
        self.kinds: Counter[tuple[str, str]] = Counter()
        self._joiners = (Joiner(selection, titles), Joiner(selection, titles))
        self._unpaired: tuple[dict[MessageKey, Moment], ...] = ({}, {})

    def flips(self, sides: Iterable[Folded]) -> list[Flip]:
        flips = []
        for side, folded in enumerate(sides):
            for moment in self._joiners[side].join(folded):
                self.summaries[side].add(moment)
                if not moment.is_final:
                    continue
                if (other := self._unpaired[1 - side].pop(moment.key, None)) is None:
                    self._unpaired[side][moment.key] = moment
                elif _course(other) != _course(moment):
                    flips.append((other, moment) if side else (moment, other))
        self.kinds.update((_course(before), _course(after)) for before, after in flips)
        return sorted(flips, key=_order)

    def lines(self) -> Iterator[str]:
        yield bold(f"{self.kinds.total():,} of {counted(self.summaries[0].messages, 'decision')} flip")
        yield from (f"{count:>7,}  {before}  →  {after}" for (before, after), count in self.kinds.most_common())
        yield ""
        yield bold(f"{'':<24}{'before':>10}{'after':>10}{'change':>10}")
        for name, (figure, spell) in _FIGURES.items():
            before, after = map(figure, self.summaries)
            change = "" if before == after else "+−"[after < before] + spell(abs(after - before))
            yield f"{name:<24}{spell(before):>10}{spell(after):>10}{change:>10}"


def diff(
    bench: Bench, before: Setup, after: Setup, selection: Selection, form: Literal["json", "flips", "summary"]
) -> None:
    old, new = bench.replay(before), Replay(*after)
    comparison = Comparison(selection, bench.source.titles)
    for sides in _in_step(old, new, bench.batches(streams=form != "summary")):
        bench.watch(sides[0], old)
        bench.watch(sides[1]._replace(events=[]), new)  # it may know the bot, but the messages are counted already
        for flip in comparison.flips(sides):
            if form == "json":
                sys.stdout.buffer.write(_record(*flip) + b"\n")
            elif form == "flips":
                show(_flip_lines(*flip, bench.source.titles))
    if form != "json":
        show(comparison.lines())


def _in_step(old: Replay, new: Replay, batches: Iterable[Batch]) -> Iterator[tuple[Folded, Folded]]:
    yield from ((old.fold(batch), new.fold(batch)) for batch in batches)
    yield old.finish(), new.finish()


def _order(flip: Flip) -> tuple[str, float, float]:
    """A flip is known when its later side is decided. By that time, a chat's order is the same at any batch size."""
    before, after = flip
    return before.arrival.chat, max(before.decision.ts, after.decision.ts), before.arrival.ts


def _course(moment: Moment) -> str:
    return moment.decision.action if moment.is_arrival else f"pending, then {moment.decision.action}"


def _record(before: Moment, after: Moment) -> bytes:
    old, new = ([side.arrival] if side.is_arrival else [side.arrival, side.decision] for side in (before, after))
    return encode({"chat": before.arrival.chat, "message": before.arrival.message, "before": old, "after": new})


def _flip_lines(before: Moment, after: Moment, titles: Mapping[str, str]) -> Iterator[str]:
    arrival = before.arrival
    yield paint(f"{chat_name(arrival.chat, titles)} · {moment_of(arrival.ts)} · #{plain(arrival.message)}", "silent")
    yield "  " + plain(quote(before.message), 160)
    yield "  − " + paint(verdict(before), before.decision.action)
    yield "  + " + paint(verdict(after), after.decision.action)
    yield ""
