"""Keeping a config's secrets out of all that we print."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain

from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)
from airbyte_cdk.sources.types import Config
from airbyte_cdk.utils.airbyte_secrets_utils import add_to_secrets, get_secrets

from ..runtime.support import Json


def hide_secrets_of(manifest: Mapping[str, Json], config: Config | None) -> None:
    """Registers the config's secrets for masking.

    The CDK does that only after a source is built, but an error in building may already quote the
    config.
    """
    # A manifest that is too broken for this gets its own error next.
    with suppress(Exception):
        spec = manifest["spec"]
        if "#/" in str(spec):
            others = {name: each for name, each in manifest.items() if "streams" not in name}
            spec = ManifestReferenceResolver().preprocess_manifest(others)["spec"]
        hide_secrets(spec["connection_specification"], config or {})


def hide_secrets(specification: Mapping[str, Json], config: Config) -> None:
    hide(map(str, filter(None, get_secrets(specification, config))))


def hide(secrets: Iterable[str]) -> None:
    """Each secret, also as JSON and Python spell it, since a message may quote the config."""
    for text in filter(None, secrets):
        # Twice, since one message may quote another.
        once = _spellings(text.strip() or text)
        for spelling in dict.fromkeys([text, *chain.from_iterable(map(_spellings, once))]):
            add_to_secrets(spelling)


def _spellings(text: str) -> list[str]:
    quoted = json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text)
    # Python escapes a single quote only in a string that has a double one too.
    return [text, *(each[1:-1] for each in quoted), repr(text + '"')[1:-2]]
