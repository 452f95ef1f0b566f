"""Whether the installed CDK's code for a step is code that our faster version was checked against.

A release that changes a step then costs speed, and never a changed record.
"""

import inspect
import os
import zlib
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import NamedTuple

STOCK_STEPS = "AIRBYTE_CDK_EXT_STOCK_STEPS"


class _Code(NamedTuple):
    # Modules under `airbyte_cdk.sources`, each whole or with one function named after a colon.
    places: tuple[str, ...]
    # One for each variant of that source in the releases that were read.
    checksums: set[int]


REPLACED = {
    "templates": _Code(
        (
            "declarative.interpolation.jinja",
            "declarative.interpolation.interpolated_string",
            "declarative.interpolation.interpolated_boolean",
        ),
        {0x92C87A2D, 0x27A5DDC7, 0xE6464297},
    ),
    "AddFields": _Code(
        ("declarative.transformations.add_fields",),
        {0xA15D3F22},
    ),
    "RemoveFields": _Code(
        ("declarative.transformations.remove_fields",),
        {0x3D0C6EE},
    ),
    "DpathFlattenFields": _Code(
        ("declarative.transformations.dpath_flatten_fields",),
        {0x9FC3B0C5},
    ),
    "KeysToSnakeCase": _Code(
        ("declarative.transformations.keys_to_snake_transformation",),
        {0x69E245E9},
    ),
    "filters": _Code(
        ("declarative.extractors.record_filter",),
        {0xF5288E30, 0xE68B4386},
    ),
    "selector": _Code(
        (
            "declarative.extractors.record_selector:RecordSelector.filter_and_transform",
            "declarative.extractors.record_selector:RecordSelector._transform",
            "declarative.extractors.record_selector:RecordSelector._filter",
            "declarative.extractors.record_selector:RecordSelector._normalize_by_schema",
        ),
        {0x6820A4DC},
    ),
    "normalisation": _Code(
        ("utils.transform",),
        {0xB2652958, 0x307111D2, 0x8A77E8E5},
    ),
    "cursors": _Code(
        (
            "declarative.datetime.datetime_parser",
            "streams.concurrent.state_converters.datetime_stream_state_converter:CustomFormatConcurrentStreamStateConverter.parse_timestamp",
        ),
        {0x189DF064},
    ),
    "messages": _Code(
        (
            "concurrent_source.concurrent_source:ConcurrentSource._consume_from_queue",
            "concurrent_source.concurrent_source:ConcurrentSource._handle_item",
            "concurrent_source.concurrent_read_processor:ConcurrentReadProcessor.on_record",
            "utils.record_helper",
        ),
        {0x96DEDCB},
    ),
}


def may_replace(step: str) -> bool:
    return os.environ.get(STOCK_STEPS, "").lower() != "true" and _is_known(step)


@cache
def _is_known(step: str) -> bool:
    try:
        return checksum_of(step) in REPLACED[step].checksums
    except (ImportError, AttributeError, OSError, TypeError):
        return False  # It has moved, has been patched, or was installed without its source.


def checksum_of(step: str) -> int:
    sources = []
    for place in REPLACED[step].places:
        name, _, function = place.partition(":")
        module = import_module(f"airbyte_cdk.sources.{name}")
        sources.append(inspect.getsource(attrgetter(function)(module) if function else module))
    return zlib.crc32("".join(sources).encode())


def is_unchanged(component: object, cls: type, *methods: str) -> bool:
    """Whether it is of exactly this class, and nothing has replaced one of these methods."""
    if type(component) is not cls:
        return False
    found = (getattr(component, name) for name in methods)
    codes = (getattr(getattr(method, "__func__", method), "__globals__", {}) for method in found)
    return all(names.get("__name__") == cls.__module__ for names in codes) and not (
        vars(component).keys() & set(methods)
    )
