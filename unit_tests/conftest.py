import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("unit_tests.helpers")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
# For a longer, random search: pytest --hypothesis-profile=search
settings.register_profile(
    "search", settings.get_profile("seeded"), derandomize=False, max_examples=5000
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for name in ("AIRBYTE_ENABLE_UNSAFE_CODE", "AIRBYTE_CDK_EXT_MANIFEST"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, so that messages hold short file names."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
