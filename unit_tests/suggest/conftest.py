import pytest

from airbyte_cdk_ext.suggest import calls


@pytest.fixture(autouse=True)
def without_waits(monkeypatch):
    monkeypatch.setattr(calls, "BACKOFF", 0)
