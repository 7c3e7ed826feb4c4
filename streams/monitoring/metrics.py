"""Every Prometheus metric. No label holds a chat, a user or any text that they wrote."""

import time
from bisect import bisect_left
from collections import Counter as Tally
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, product
from random import randrange
from typing import TypeVar, get_args

from prometheus_client import REGISTRY, Counter, Gauge, Histogram, Metric
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector

from reticent.schemas.events import ActionKind, Event, Message, Outcome, Status
from reticent.schemas.outputs import DeadLetter, Decision, Output
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Mood
from reticent.streams.log import INPUT_OF

T = TypeVar("T")
Folded = tuple[Sequence[Event], Sequence[Output], float]  # a batch, and when it was committed

COUNTED_TOGETHER = 256  # events
SAMPLES = 16


class _Uncounted(Collector):
    """Small batches are counted together, which costs far less. A scrape first counts those that wait."""

    def __init__(self) -> None:
        self._batches: list[Folded] = []
        self._events = 0
        REGISTRY.register(self)

    def add(self, batch: Folded) -> None:
        self._batches.append(batch)
        self._events += len(batch[0]) or 1
        if self._events >= COUNTED_TOGETHER:
            self.collect()

    def collect(self) -> list[Metric]:
        batches, self._batches, self._events = self._batches, [], 0
        if batches:
            _count(batches)
        return []


class WeightedHistogram(Collector):
    """A histogram in which one observation may stand for many, so that a large batch costs no more than a small one."""

    def __init__(self, name: str, about: str, bounds: Sequence[float], label: str = "", values: Sequence[str] = ()):
        self._name, self._about, self._bounds, self._labels = name, about, bounds, [label] if label else []
        self._counts = {value: [0.0] * (len(bounds) + 1) for value in values or [""]}
        self._sums = dict.fromkeys(self._counts, 0.0)
        REGISTRY.register(self)

    def observe(self, amount: float, weight: float, value: str = "") -> None:
        self._counts[value][bisect_left(self._bounds, amount)] += weight
        self._sums[value] += amount * weight

    def collect(self) -> Iterator[HistogramMetricFamily]:
        family = HistogramMetricFamily(self._name, self._about, labels=self._labels)
        bounds = [*(str(float(bound)) for bound in self._bounds), "+Inf"]
        for value, counts in self._counts.items():
            family.add_metric([value], list(zip(bounds, accumulate(counts), strict=True)), self._sums[value])
        yield family


_uncounted = _Uncounted()  # registered before the metrics that it feeds, so that it is collected first
events_folded = Counter("reticent_events_total", "Events folded.")
decisions = Counter("reticent_decisions_total", "Decisions made.", ["action", "layer", "reason"])
decision_seconds = WeightedHistogram(
    "reticent_decision_latency_seconds",
    "From a live message's intake to its durable decision.",
    (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
)
bot_share = WeightedHistogram(
    "reticent_bot_share_ratio", "The bot's share of the recent talk at each decision.", [n / 10 for n in range(11)]
)
state_level = WeightedHistogram(
    "reticent_state_level", "The state at each decision.", range(11), "dimension", Mood.__struct_fields__
)
pending_tasks = Gauge("reticent_pending_tasks", "Tasks that wait for their second decision.")
oldest_pending = Gauge("reticent_pending_oldest_timestamp_seconds", "When the oldest of them began to wait; 0 if none.")
outcomes = Counter("reticent_outcomes_total", "How public actions ended.", ["kind", "status"])
dead_letters = Counter("reticent_dead_letters_total", "Records that could not be read or folded.", ["topic"])

llm_seconds = Histogram(
    "reticent_llm_call_duration_seconds",
    "One LLM call, failed or not.",
    buckets=(0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120),
)
llm_tokens = Counter("reticent_llm_tokens_total", "Tokens, as the LLM server counts them.", ["direction"])
llm_cost = Counter("reticent_llm_cost_total", "What the calls have cost, in the currency of llm.prices.")
tool_calls = Counter("reticent_tool_calls_total", "Calls of tools, by how they ended.", ["tool", "status"])
llm_errors = Counter("reticent_llm_errors_total", "Failed LLM calls.", ["cause"])
insight_windows = Counter("reticent_insight_windows_total", "Windows of talk, by how reading them ended.", ["result"])

events_received = Counter("reticent_intake_events_total", "Events that connectors have stored.")
platform_errors = Counter("reticent_platform_errors_total", "Failed tries to sign in or listen.", ["platform"])
platform_up = Gauge("reticent_platform_up", "1 while a platform's connector works.", ["platform"])
lag = Gauge("reticent_lag_records", "Records that wait for a stage of this process.", ["role"])
paused = Gauge("reticent_paused", "1 while `reticent pause` holds back calls and sends.")
ready = Gauge("reticent_ready", "1 once this process has recovered its state and is working.")

# A series that starts at zero lets an alert see its first increase.
_count_reason = {reason: decisions.labels(reason.action, reason.layer, reason.value).inc for reason in Reason}
for _labels in product(get_args(ActionKind), get_args(Status)):
    outcomes.labels(*_labels)
for _topic in INPUT_OF.values():
    dead_letters.labels(_topic)
for _direction in ("input", "output"):
    llm_tokens.labels(_direction)
for _cause in ("timeout", "unreachable", "bad_response", "empty", "http_429", "http_500"):
    llm_errors.labels(_cause)

_pending: dict[int, tuple[int, float | None]] = {}
pending_tasks.set_function(lambda: sum(count for count, _ in _pending.values()))
oldest_pending.set_function(lambda: min((ts for count, ts in _pending.values() if count and ts), default=0))


def track_pending(partition: int, count: int, oldest_ts: float | None) -> None:
    """A partition that is given up reports a count of 0."""
    _pending[partition] = count, oldest_ts


def observe_llm_call(seconds: float, *, error: str = "") -> None:
    """`error` is a short code from a closed list, never a server's own words."""
    llm_seconds.observe(seconds)
    if error:
        llm_errors.labels(error).inc()


def observe_fold(events: Sequence[Event], outputs: Sequence[Output], now: Callable[[], float] = time.time) -> None:
    """Note one committed batch."""
    _uncounted.add((events, outputs, now()))


def _count(batches: Sequence[Folded]) -> None:
    """Counters are exact, and distributions come from an even sample."""
    events = [event for batch, _, _ in batches for event in batch]
    outputs = [output for _, batch, _ in batches for output in batch]
    events_folded.inc(len(events))
    decided = [output for output in outputs if type(output) is Decision]
    for reason, count in Tally([decision.reason for decision in decided]).items():
        _count_reason[reason](count)
    for decision, weight in _sample(decided):
        bot_share.observe(decision.bot_share, weight)
        for dimension in Mood.__struct_fields__:
            state_level.observe(getattr(decision.state, dimension), weight, dimension)
    waits = [
        committed - event.received_ts
        for batch, _, committed in batches
        for event in batch
        if type(event) is Message and event.received_ts is not None and not event.imported
    ]
    for seconds, weight in _sample(waits):
        decision_seconds.observe(max(0.0, seconds), weight)
    for outcome in [event for event in events if type(event) is Outcome]:
        outcomes.labels(outcome.kind, outcome.status).inc()
    if len(decided) < len(outputs) and (dead := sum(type(output) is DeadLetter for output in outputs)):
        dead_letters.labels("events").inc(dead)


def _sample(items: Sequence[T]) -> list[tuple[T, float]]:
    stride = len(items) // SAMPLES + 1
    chosen = items[randrange(stride) :: stride]
    return [(item, len(items) / len(chosen)) for item in chosen]
