"""A program for a process that cannot import our package, nor what only it installs.

It reads the code of a bundle and some syncs as JSON, injects the code, and prints the records.
"""

import hashlib
import json
import logging
import sys
from functools import cache

sys.modules["airbyte_cdk_ext"] = sys.modules["msgspec"] = None


def sync(manifest, config, name, bodies):
    import requests_mock
    from airbyte_cdk import models
    from airbyte_cdk.entrypoint import AirbyteEntrypoint
    from airbyte_cdk.sources.declarative.concurrent_declarative_source import (
        ConcurrentDeclarativeSource,
    )

    mode = models.SyncMode.full_refresh
    stream = models.ConfiguredAirbyteStream(
        models.AirbyteStream(name, {}, [mode]), mode, models.DestinationSyncMode.append
    )
    catalog = models.ConfiguredAirbyteCatalog([stream])
    source = ConcurrentDeclarativeSource(catalog=catalog, config=config, source_config=manifest)
    with requests_mock.Mocker() as mock:
        mock.register_uri(requests_mock.ANY, requests_mock.ANY, [{"json": b} for b in bodies])
        messages = source.read(logging.getLogger("airbyte"), config, catalog, [])
        lines = [AirbyteEntrypoint.airbyte_message_to_string(m) for m in messages if m.record]
    return [json.loads(line)["record"]["data"] for line in lines]


def read_the_cdks_schema_once():
    """As conftest.py does. This program cannot import that."""
    from airbyte_cdk.sources.declarative import concurrent_declarative_source as module
    from jsonschema import Draft7Validator

    (name,) = (n for n in vars(module) if n.endswith("get_declarative_component_schema"))
    setattr(module, name, cache(getattr(module, name)))
    Draft7Validator.check_schema = lambda *arguments, **options: None


def main():
    read_the_cdks_schema_once()
    given = json.load(sys.stdin)
    checksums = {"md5": hashlib.md5(given["code"].encode()).hexdigest()}
    injected = {
        "__injected_components_py": given["code"],
        "__injected_components_py_checksums": checksums,
    }
    logging.disable(logging.CRITICAL)
    results = []
    for manifest, config, name, bodies in given["syncs"]:
        results.append(sync(manifest, config | injected, name, bodies))
        injected = {}  # It stays loaded, and loading takes longer than a sync.
    print(json.dumps(results))


if __name__ == "__main__":
    main()
