"""One extractor at work on a saved response, and all that `try` has to say of it."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.cdk.factory import ModelToComponentFactory
from airbyte_cdk_ext.cdk.offline import build_decoder, response_of
from airbyte_cdk_ext.checks.slots import Slot
from airbyte_cdk_ext.cli import records as output
from airbyte_cdk_ext.cli import saved_response, trace
from airbyte_cdk_ext.cli.stream_steps import StreamSteps
from airbyte_cdk_ext.cli.terminal import say
from airbyte_cdk_ext.cli.watching import Watcher
from airbyte_cdk_ext.manifest import files
from airbyte_cdk_ext.manifest.schema_errors import node_problems
from airbyte_cdk_ext.runtime import decoding
from airbyte_cdk_ext.runtime.build import Builder, Unbuilt
from airbyte_cdk_ext.runtime.context import BuildContext, Warnings
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.definitions import Node
from airbyte_cdk_ext.runtime.extractors.base import reader_of
from airbyte_cdk_ext.runtime.nested import build_nested, is_fetcher
from airbyte_cdk_ext.runtime.page import state_of
from airbyte_cdk_ext.runtime.paging.doubts import LONE_OBJECT, doubts_about_page_items
from airbyte_cdk_ext.runtime.records import (
    counted_records,
    makes_an_object,
    not_an_object,
    null_dropped,
)
from airbyte_cdk_ext.runtime.wording import counted


class _KeptWarnings(Warnings):
    def __init__(self) -> None:
        super().__init__()
        self.kept: list[str] = []

    def emit(self, message: str) -> None:
        self.kept.append(message)


class _CountingFetcher(Unbuilt):
    fetches_asked_for = 0

    def read_records(self, **arguments: Any) -> Iterable[Any]:
        self.fetches_asked_for += 1
        return ()


class Trial:
    def __init__(
        self, factory: ModelToComponentFactory, node: Node, slot: Slot, config: Config
    ) -> None:
        self._factory, self._slot, self._config = factory, slot, config
        self._decoder = build_decoder(factory, slot.decoder, config)
        self._warnings, self._fetcher, self._watcher = (
            _KeptWarnings(),
            _CountingFetcher(),
            Watcher(),
        )
        context = BuildContext(self._warnings, watch=self._watcher.watch)
        builder = Builder(config, context, self._decoder, self._build_other, node_problems)
        is_cdks = node.type_name == "ResponseToFileExtractor"
        self._extractor = self._build_other(node.definition) if is_cdks else builder.build(node)
        self._warnings.kept.clear()  # Those of building were shown with their places.

    def run(self, path: str, steps: StreamSteps | None) -> None:
        body = saved_response.read_body(path, self._slot.decoder)
        documents = saved_response.first_documents(path, body, self._decoder)
        response = response_of(body)
        found = list(counted_records(self._extractor, response, self._warnings))
        counts = cast(PageCounts, state_of(response).counts)
        extracted = [record for record in found if record is not None]
        notes = [*self._unmatched_paths(counts), *self._notes_on(found, has_steps=bool(steps))]
        records = steps.run(extracted) if steps else extracted
        output.show(records, files.name_of(path))
        lines = list(trace.describe(self._extractor, counts, documents, suggests=not extracted))
        lines += steps.describe(len(extracted), len(records)) if steps else ()
        count = trace.page_count(counts, self._slot.paging(self._config), len(records))
        lines.append(f"{counted(len(records), 'record')}. {count}")
        if not body.strip():
            notes.insert(0, f"There is nothing in {files.name_of(path)}. Did the request succeed?")
        notes = [*self._warnings.kept, *notes, *(steps.notes if steps else ())]
        say("\n".join([*lines, *(f"warning: {note}" for note in dict.fromkeys(notes))]))

    def _build_other(self, definition: Any) -> Any:
        if is_fetcher(definition):
            return self._fetcher
        return build_nested(self._factory, definition, self._config, self._decoder)

    def _unmatched_paths(self, counts: PageCounts) -> Iterator[str]:
        """Those that the trace does not show, and that no warning of a sync's has named."""
        columns = [result for part in counts.walk() for result in part.columns]
        for result in (*filter(None, [counts.page_items]), *columns, *self._watcher.misses()):
            if result.missed and not any(result.describe_miss() in w for w in self._warnings.kept):
                yield result.describe_miss()
        yield from (
            text
            for key, text in doubts_about_page_items(counts, 0, decoding.is_xml(self._decoder))
            if key == LONE_OBJECT
        )

    def _notes_on(self, found: list[Any], has_steps: bool) -> Iterator[str]:
        source = reader_of(self._extractor).extractor_traits()
        if any(record is None for record in found):
            yield null_dropped(source)
        # The steps either drop such a record, or fail with this same message.
        unfit = [record for record in found if not has_steps and not makes_an_object(record)]
        if unfit:
            yield f"A sync would fail here. {not_an_object(source, unfit[0])}"
        if lists := self._fetcher.fetches_asked_for:
            yield f"A sync would fetch {counted(lists, 'truncated list')}, as this does not."
