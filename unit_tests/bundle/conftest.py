import sys

import pytest


@pytest.fixture(autouse=True)
def _allow_custom_code(folder, monkeypatch):
    monkeypatch.setenv("AIRBYTE_ENABLE_UNSAFE_CODE", "true")
    yield
    for name in ("components", "source_declarative_manifest.components"):
        sys.modules.pop(name, None)
