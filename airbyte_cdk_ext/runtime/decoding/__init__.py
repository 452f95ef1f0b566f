"""From a response's bytes to documents, without passing a broken body off as a whole one."""

from airbyte_cdk_ext.runtime.decoding.decoders import (
    STREAMING_GUARD,
    JsonDecoder,
    checked,
    documents_of,
    is_checked,
    is_plain_json,
    is_xml,
    streams,
    unwrapped,
)
from airbyte_cdk_ext.runtime.decoding.faults import BodyFaults, is_success
from airbyte_cdk_ext.runtime.decoding.json_body import JsonBody, read_json, strict_json

__all__ = [
    "STREAMING_GUARD",
    "BodyFaults",
    "JsonBody",
    "JsonDecoder",
    "checked",
    "documents_of",
    "is_checked",
    "is_plain_json",
    "is_success",
    "is_xml",
    "read_json",
    "streams",
    "strict_json",
    "unwrapped",
]
