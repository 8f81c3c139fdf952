import time

import pytest


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    """Two hours east of UTC, so that a local time cannot pass for a UTC one."""
    monkeypatch.setenv("TZ", "EET-2")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()
