"""All of the CDK's code that we replace, and whether the installed copy is one that we have read.

A release that changes any of it runs its own code there. That can cost speed, or our notice of a
broken body, but never a changed record.
"""

import inspect
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from types import CodeType, ModuleType
from typing import NamedTuple

STOCK_STEPS = "AIRBYTE_CDK_EXT_STOCK_STEPS"
_DECODERS = "declarative.decoders."
_STEPS = "declarative.transformations."
_SELECTOR = "declarative.extractors.record_selector:RecordSelector."
_SOURCE = "concurrent_source.concurrent_source:ConcurrentSource."
_RAW = "declarative.decoders.composite_raw_decoder:"
# Where the methods come from that `dataclass` writes.
_GENERATED = ("<string>", "dataclasses.py", "reprlib.py")


class Replacement(NamedTuple):
    # Places under `airbyte_cdk.sources`, separated by spaces. Each is a module, `module:Class`,
    # `module:Class.method`, or `module:Class~attribute` for the methods that use an attribute.
    places: str
    # One for each variant of that source in the releases that were read.
    checksums: set[int]
    # Of a decoder or a parser: the attributes that our version honours.
    settings: str = ""


REPLACED = {
    # Ours: cdk/interpolation
    "templates": Replacement(
        "declarative.interpolation.jinja declarative.interpolation.interpolated_string "
        "declarative.interpolation.interpolated_boolean",
        {0x58E69068, 0xF0E45981, 0x6C346672},
    ),
    # Ours: cdk/steps
    "AddFields": Replacement(f"{_STEPS}add_fields", {0x4D6D158D}),
    "RemoveFields": Replacement(f"{_STEPS}remove_fields", {0xB38B5CAF}),
    "DpathFlattenFields": Replacement(f"{_STEPS}dpath_flatten_fields", {0x43F89D0C}),
    "KeysToSnakeCase": Replacement(f"{_STEPS}keys_to_snake_transformation", {0x0204D0CA}),
    "filters": Replacement("declarative.extractors.record_filter", {0x750BC89E, 0xF56D118E}),
    # Ours: cdk/selector
    "selector": Replacement(
        f"{_SELECTOR}filter_and_transform {_SELECTOR}_transform {_SELECTOR}_filter "
        f"{_SELECTOR}_normalize_by_schema types:Record",
        {0x531338ED},
    ),
    # Ours: cdk/normalization
    "normalisation": Replacement("utils.transform", {0x9FA35343, 0x7713BB1E, 0xADBC3D4C}),
    # Ours: cdk/cursors
    "cursors": Replacement(
        "declarative.datetime.datetime_parser "
        "streams.concurrent.state_converters.datetime_stream_state_converter:"
        "CustomFormatConcurrentStreamStateConverter "
        "streams.concurrent.cursor:ConcurrentCursor~_most_recent_cursor_value_per_partition "
        "declarative.incremental.concurrent_partition_cursor:"
        "ConcurrentPerPartitionCursor~_partition_serializer",
        {0x01619B78, 0xBEBA9B52},
    ),
    # Ours: cdk/messages
    "messages": Replacement(
        f"{_SOURCE}_consume_from_queue {_SOURCE}_handle_item "
        "concurrent_source.concurrent_read_processor:ConcurrentReadProcessor.on_record "
        "utils.record_helper types:Record",
        {0x64024535},
    ),
    # Ours: runtime/adapter
    "parameters": Replacement(
        "declarative.parsers.manifest_component_transformer:ManifestComponentTransformer",
        {0xDE5DA8D8, 0x29BEBC2E},
    ),
    # Ours: runtime/counting_paging and runtime/cursor_paging
    "CursorPagination": Replacement(
        "declarative.requesters.paginators.strategies.cursor_pagination_strategy:"
        "CursorPaginationStrategy.next_page_token",
        {0x41B62745, 0xF6D1FAFA, 0x4E574B09},
    ),
    # Ours: runtime/decoding
    "JsonDecoder": Replacement(f"{_DECODERS}json_decoder:JsonDecoder", {0x1EB8E292}, "_decoder"),
    "XmlDecoder": Replacement(f"{_DECODERS}xml_decoder:XmlDecoder", {0xE026132E}),
    "ZipfileDecoder": Replacement(
        f"{_DECODERS}zipfile_decoder:ZipfileDecoder", {0x8C20D76B}, "parser"
    ),
    "CompositeRawDecoder": Replacement(
        f"{_RAW}CompositeRawDecoder", {0x9B500709}, "parser _parsers_by_header _stream_response"
    ),
    "GzipParser": Replacement(f"{_RAW}GzipParser", {0x3B79C590, 0x18CBC882}, "inner_parser"),
    "JsonParser": Replacement(f"{_RAW}JsonParser", {0x3C48AE97}, "encoding"),
    "JsonLineParser": Replacement(f"{_RAW}JsonLineParser", {0x7FDD1C65}, "encoding"),
    "JsonItemsParser": Replacement(
        f"{_RAW}JsonItemsParser", {0xA12B5776, 0xE07D5567}, "encoding items_path"
    ),
    "CsvParser": Replacement(
        f"{_RAW}CsvParser", {0x962DF9F7}, "delimiter encoding set_values_to_none"
    ),
}
# By name: the members of its classes and modules when they were last checked, and the verdict.
_verdicts: dict[str, tuple[list[object], bool]] = {}


def may_replace(name: str) -> bool:
    """Whether we may use our version of code that we replace only for speed."""
    return os.environ.get(STOCK_STEPS, "").lower() != "true" and is_known(name)


def may_decode_for(component: object, name: str, also_known: tuple[str, ...] = ()) -> bool:
    """We replace decoders to notice broken bodies, so STOCK_STEPS does not apply to them."""
    known_settings = {*REPLACED[name].settings.split(), *also_known}
    return vars(component).keys() <= known_settings and is_known(name)


def is_known(name: str) -> bool:
    try:
        # A connector may patch a class at any time, so a verdict holds only for the same members.
        members = [member for owner, _ in _owners(name) for member in vars(owner).values()]
        if name not in _verdicts or _verdicts[name][0] != members:
            _verdicts[name] = members, checksum_of(name) in REPLACED[name].checksums
    except (ImportError, AttributeError, OSError):
        return False  # It has moved, or was installed without its source.
    return _verdicts[name][1]


def checksum_of(name: str) -> int:
    parts = (part for owner, choice in _owners(name) for part in _code_in(owner, choice))
    lines = (line for part in parts for line in inspect.getsourcelines(part)[0])
    code = (line for line in lines if line.strip() and not line.lstrip().startswith("#"))
    return zlib.crc32("".join(code).encode())


@cache
def _owners(name: str) -> Iterable[tuple[ModuleType | type, str]]:
    """Each place's module or class, with the `.method` or `~attribute` that follows it."""
    owners = []
    for path, class_name, choice in re.findall(r"([\w.]+):?(\w*)(\S*)", REPLACED[name].places):
        module = import_module(f"airbyte_cdk.sources.{path}")
        owners.append((getattr(module, class_name) if class_name else module, choice))
    return owners


def _code_in(owner: ModuleType | type, choice: str) -> Iterator[ModuleType | CodeType]:
    if isinstance(owner, ModuleType):
        yield owner
        return
    for name, member in vars(owner).items():
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if inspect.isfunction(function) and not function.__code__.co_filename.endswith(_GENERATED):
            uses_it = choice[1:] in function.__code__.co_names and name != "__init__"
            if choice in ("", f".{name}") or (choice[0] == "~" and uses_it):
                yield function.__code__
