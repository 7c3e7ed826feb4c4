import pytest
from prometheus_client import REGISTRY

from reticent.processors.engine import Engine
from reticent.schemas.codec import to_event
from reticent.streams.monitoring import metrics
from reticent.streams.settings.models import load_models
from tests.support.chatter import START, chatter


def total(name, **labels):
    samples = [sample for family in REGISTRY.collect() for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


@pytest.mark.parametrize("batch", [1000, 7, 1])
def test_a_scrape_has_the_weight_of_every_event_though_only_a_few_are_observed(batch):
    events = [to_event(record | {"received_ts": START}) for record in chatter(1000)]
    decisions = Engine(load_models()).fold(events)
    names = ("reticent_decisions_total", "reticent_bot_share_ratio_count", "reticent_decision_latency_seconds_count")
    latency = "reticent_decision_latency_seconds_bucket"

    def counts():
        return [*map(total, names), total(latency, le="0.5"), total(latency, le="0.25")]

    before = counts()
    for start in range(0, 1000, batch):
        metrics.observe_fold(events[start : start + batch], decisions[start : start + batch], now=lambda: START + 0.3)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == pytest.approx([1000] * 4 + [0])


def test_pending_tasks_add_up_over_partitions_until_one_is_given_up(monkeypatch):
    monkeypatch.setattr(metrics, "_pending", {})
    names = ("reticent_pending_tasks", "reticent_pending_oldest_timestamp_seconds")
    metrics.track_pending(0, 2, 500.0)
    metrics.track_pending(1, 3, 400.0)
    assert [*map(total, names)] == [5, 400]
    metrics.track_pending(1, 0, None)
    assert [*map(total, names)] == [2, 500]
