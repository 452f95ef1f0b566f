"""A page's records as one record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass
from itertools import chain
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import adapter, paths
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import Problem, refuse
from airbyte_cdk_ext.runtime.extractors.base import reader_of
from airbyte_cdk_ext.runtime.extractors.holding import HoldingExtractor, inheriting
from airbyte_cdk_ext.runtime.options import MAX_NESTING, TOO_DEEP
from airbyte_cdk_ext.runtime.reading import Batches, Page
from airbyte_cdk_ext.runtime.stages.candidate_index import key_text
from airbyte_cdk_ext.runtime.traits import ExtractorTraits
from airbyte_cdk_ext.runtime.wording import counted


@dataclass(kw_only=True)
class CollectedExtractor(HoldingExtractor):
    """For a response whose items are the parts of one thing, such as the fields of a schema.

    It gathers all that `extractor` gives on a page into a list, or into an object by key.
    `docs/reference.md` describes the fields.
    """

    extractor: RecordExtractor
    record_path: Sequence[paths.Segment] = ()
    collect_key_path: Sequence[paths.Segment] | None = None
    parameters: InitVar[Mapping[str, Any] | None] = None

    def __post_init__(self, parameters: Mapping[str, Any] | None) -> None:
        self.prepare_options(parameters)
        self.extractor = inheriting(self.extractor, self.decoder)
        self._record_path = paths.as_templates(self.record_path, parameters, "record_path")
        self._key_path = paths.as_templates(self.collect_key_path, parameters, "collect_key_path")
        refuse(self._definition_problems())

    def _definition_problems(self) -> Iterator[Problem]:
        config = self.decoder_and_config()[1]
        for name, path in ("record_path", self._record_path), ("collect_key_path", self._key_path):
            yield from paths.one_place_problems(paths.resolve_or_placeholder(path, config), name)
        if not self._record_path and self.collect_key_path is None:
            cause = "CollectedExtractor needs record_path or collect_key_path: a list is no record."
            yield Problem(cause, "Name a field for the list, as in record_path: [items].")
        traits = self.extractor_traits()
        if traits.depth > MAX_NESTING:
            yield TOO_DEEP.under("extractor")

    def held_extractors(self) -> Sequence[RecordExtractor]:
        return [self.extractor]

    def with_decoder(self, decoder: Decoder) -> "CollectedExtractor":
        return adapter.recast(self, type(self), extractor=inheriting(self.extractor, decoder))

    def extractor_traits(self) -> ExtractorTraits:
        return ExtractorTraits(regroups=True).holding(
            [reader_of(self.extractor).extractor_traits()]
        )

    def is_present_on(self, page: Page, skip_empty: bool) -> bool:
        return reader_of(self.extractor).is_present_on(page, skip_empty)

    def select_batches(self, page: Page, counts: PageCounts) -> Batches:
        # The page counts as the extractor inside counts it, as if that were a winning branch.
        counts.branches, counts.winner = [PageCounts()], 0
        batches = reader_of(self.extractor).read_batches(page, counts.branches[0])
        records = list(chain.from_iterable(batches))
        counts.regrouped = len(records)
        config = self.decoder_and_config()[1]
        collection = records if self.collect_key_path is None else self._by_key(records, config)
        if not collection:
            return
        target = paths.resolve(self._record_path, config, one_place=True)
        record: dict[str, Any] = {}
        if target:
            paths.write_field(record, target, collection)
        yield [record or collection]

    def _by_key(self, records: list[Any], config: Config) -> dict[Any, Any]:
        path = paths.resolve(self._key_path, config, one_place=True)
        first = self.stream_context.watched("collect_key_path", path).first
        keys = [key_text(first(record)) for record in records]
        by_key = dict(zip(keys, records, strict=True))
        if len(by_key) < len(keys) or None in by_key:
            by_key.pop(None, None)
            self._warn_of_losses(path, keys.count(None), len(keys) - len(by_key))
        return by_key

    def _warn_of_losses(self, path: paths.Path, keyless: int, lost: int) -> None:
        losses = {
            f"{counted(keyless, 'record')} without that key": keyless,
            f"{counted(lost - keyless, 'record')} whose key a later one repeats": lost - keyless,
        }
        for number, (which, count) in enumerate(losses.items()):
            if count:
                self.stream_context.warnings.once(
                    ("collected", path, number),
                    f"collect_key_path {path} left out {which}. Choose a key that every record "
                    "has for its own, or collect them as a list with record_path alone.",
                )
