import copy
import gc
import time
from functools import cache, partial
from tempfile import mkdtemp
from types import SimpleNamespace

import pytest
from airbyte_cdk.sources.declarative import concurrent_declarative_source
from airbyte_cdk.sources.declarative.async_job import job_orchestrator
from airbyte_cdk.sources.streams.http import rate_limiting
from airbyte_cdk.sources.utils import transform
from airbyte_cdk.utils.airbyte_secrets_utils import update_secrets
from airbyte_cdk.utils.constants import ENV_REQUEST_CACHE_PATH
from hypothesis import HealthCheck, settings
from jsonschema import Draft7Validator, validators

pytest.register_assert_rewrite("unit_tests.helpers", "unit_tests.cases")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
# For a longer, random search: pytest --hypothesis-profile=search
settings.register_profile(
    "search", settings.get_profile("seeded"), derandomize=False, max_examples=5000
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _keep_imports_out_of_collections():
    """Each full collection would visit everything that importing the CDK has made."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _read_the_cdks_schema_once():
    """Each new source parses that 200 kB file, and older CDKs check it against the metaschema."""
    module = concurrent_declarative_source
    (name,) = (n for n in vars(module) if n.endswith("get_declarative_component_schema"))
    load = cache(getattr(module, name))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, name, lambda: copy.copy(load()))
        patch.setattr(Draft7Validator, "check_schema", lambda *arguments, **options: None)
        yield


@pytest.fixture(autouse=True, scope="session")
def _make_validator_classes_when_used():
    """Each record selector makes a class for normalising, which is slow, and few of them use it."""

    def create(**options):
        made = cache(partial(validators.create, **options))
        return lambda schema: made()(schema)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transform, "validators", SimpleNamespace(create=create))
        yield


@pytest.fixture(autouse=True, scope="session")
def _shorten_the_cdks_waits():
    """The CDK sleeps for seconds between the polls of an async job, and before each retry."""
    short_waits = SimpleNamespace(**vars(time) | {"sleep": lambda seconds: time.sleep(0.01)})
    with pytest.MonkeyPatch.context() as patch:
        for module in (job_orchestrator, rate_limiting):
            patch.setattr(module, "time", short_waits)
        yield


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch, tmp_path_factory):
    names = (
        "AIRBYTE_ENABLE_UNSAFE_CODE AIRBYTE_CDK_EXT_MANIFEST AIRBYTE_CDK_EXT_STOCK_STEPS LOG_LEVEL"
    )
    for name in names.split():
        monkeypatch.delenv(name, raising=False)
    # Without it, older CDKs cache every parent stream in one SQLite database, and race on it.
    monkeypatch.setenv(ENV_REQUEST_CACHE_PATH, mkdtemp(dir=tmp_path_factory.getbasetemp()))
    update_secrets([])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, so that messages hold short file names."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
