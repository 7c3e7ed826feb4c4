import pytest

from reticent.streams.stages import budget


@pytest.fixture
def one_hour(monkeypatch):
    """Budgets go by the clock's hour, and no new one may begin during the test."""
    monkeypatch.setattr(budget, "HOUR_SECONDS", 10**12)
