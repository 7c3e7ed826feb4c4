import pytest

from reticent.streams.stages import allowance


@pytest.fixture
def one_hour(monkeypatch):
    """Budgets go by the clock's hour, and no new one may begin during the test."""
    monkeypatch.setattr(allowance, "HOUR_SECONDS", 10**12)
