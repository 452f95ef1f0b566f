"""Custom components, as a connector's author would write them."""

from dataclasses import dataclass, field
from typing import Any

from airbyte_cdk.sources.declarative import extractors
from airbyte_cdk.sources.declarative.partition_routers import SubstreamPartitionRouter
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.declarative.transformations import RecordTransformation

import airbyte_cdk_ext as ext


@dataclass
class Reversed(extractors.record_extractor.RecordExtractor):
    key: str = "data"

    def extract_records(self, response):
        yield from reversed(response.json().get(self.key, []))


@dataclass
class Stamped(ext.DpathExtractor):
    def extract_records(self, response):
        for record in super().extract_records(response):
            yield {**record, "stamped": True}


@dataclass
class Unchanged(ext.DpathExtractor):
    pass


@dataclass
class StockWithExpander(extractors.DpathExtractor):
    """On the oldest CDK the stock class has no expander of its own."""

    record_expander: Any = None

    def extract_records(self, response):
        for parent in response.json()["data"]:
            yield from self.record_expander.expand_record(parent)


@dataclass
class OwnRouter(SubstreamPartitionRouter):
    pass


@dataclass
class OwnOffsetIncrement(strategies.OffsetIncrement):
    extractor: Any = field(default=None)

    def __post_init__(self, parameters):
        super().__post_init__(parameters or {})


@dataclass
class OwnPageIncrement(strategies.PageIncrement):
    def next_page_token(self, response, last_page_size, last_record, last_page_token_value):
        return super().next_page_token(response, last_page_size, last_record, last_page_token_value)


@dataclass
class Decoding(extractors.record_extractor.RecordExtractor):
    decoder: Any = None

    def extract_records(self, response):
        return self.decoder.decode(response)


class OwnConstructor(ext.DpathExtractor):
    def __init__(self, field_path, config, parameters=None, decoder=None):
        self.field_path, self.config, self.decoder = field_path, config, decoder
        self.__post_init__(parameters)


@dataclass
class OwnUnion(ext.CombinedExtractor):
    pass


class Idle(RecordTransformation):
    def transform(self, record, config=None, stream_state=None, stream_slice=None):
        pass


@dataclass
class Holding(RecordTransformation):
    extractors: Any
    expander: Any

    def transform(self, record, config=None, stream_state=None, stream_slice=None):
        record["kids"] = list(self.expander.expand_record(record))
        record["held"] = [type(each).__name__ for each in self.extractors]
