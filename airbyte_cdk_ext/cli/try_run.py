"""Running one extractor on a saved response, and everything that `try` reports about it."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ..cdk.factory import ModelToComponentFactory
from ..cdk.offline import KeptWarnings, build_decoder
from ..checks.slots import Slot
from ..manifest import files
from ..manifest.schema_errors import node_problems
from ..models import OnLoss
from ..runtime.building.builder import Builder, Unbuilt, build_nested, is_fetcher
from ..runtime.building.definitions import Node
from ..runtime.component import BuildContext
from ..runtime.counting_paging import check_page_items
from ..runtime.extractors.base import counted_records, makes_an_object, not_an_object, without_nulls
from ..runtime.losses import LossKind, Role
from ..runtime.messages import counted
from ..runtime.page import Counts, Page, page_of
from ..runtime.paths import Path, PathResult
from ..runtime.values import Json, JsonObject
from ..suggest.responses import Response, Unreadable, decode
from . import primary_key, saved_response, trace
from . import records as output
from .stream_steps import StreamSteps
from .terminal import say

# How many documents of a long file are kept. They are used only to suggest other paths.
_DOCUMENTS_KEPT = 1000
_SHOWN_IN_THE_TRACE = (LossKind.absent_path, LossKind.absent_nested_list)


class _CountingFetcher(Unbuilt):
    fetches_asked_for = 0

    def read_records(self, **arguments: Any) -> Iterable[Any]:
        self.fetches_asked_for += 1
        return ()


class _TracedPath(Path):
    """A path that notes what it finds.

    It is used for the paths whose misses a sync does not report.
    """

    def __init__(self, result: PathResult) -> None:
        # Without direct keys, no reader can skip the methods below.
        vars(self).update(vars(result.path), direct_keys=None, plain_keys=None)
        self._result = result

    def find(self, documents: list[Json]) -> list[Json]:
        matches = self._result.find(documents)
        self._result.explain()  # Now, since the reader may go on to change the documents.
        return matches

    def holders_and_keys(self, documents: list[Json]) -> list[tuple[Json, Json]]:
        self.find(documents)
        return self._result.path.holders_and_keys(documents)


class TryRun:
    def __init__(
        self,
        factory: ModelToComponentFactory,
        node: Node,
        slot: Slot,
        config: Config,
        is_bare: bool,
        lists_read: set[tuple[str, ...]],
    ) -> None:
        self._is_bare = is_bare
        self._factory, self._slot, self._config = factory, slot, config
        self._decoder = build_decoder(factory, slot.decoder, config)
        self._warnings, self._fetcher = KeptWarnings(), _CountingFetcher()
        self._traced: dict[tuple[str, Path], PathResult] = {}
        context = BuildContext(
            self._warnings,
            Role.stream,
            trace_path=self._trace,
            has_paginator=slot.has_paginator,
            lists_read=lists_read,
        )
        builder = Builder(config, context, self._decoder, self._build_other, node_problems)
        is_cdks = node.type_name == "ResponseToFileExtractor"
        self._extractor = (
            self._build_other(node.definition, self._decoder) if is_cdks else builder.build(node)
        )
        # The warnings of building were shown already, with their places.
        self._warnings.kept.clear()

    def run(self, path: str, steps: StreamSteps | None, key: Json, shows_schema: bool) -> bool:
        """Returns whether a sync would fail."""
        saved = saved_response.for_decoder(saved_response.load(path), path, self._slot.decoder)
        documents = _decoded(saved, self._decoder, path)
        response = saved.replayed()
        found = list(counted_records(self._extractor, response, self._warnings))
        page = page_of(response)
        counts = cast(Counts, page.counts)
        extracted = list(without_nulls(found, self._extractor, self._warnings))
        notes = [*self._unmatched_paths(page, counts), *self._notes_on(extracted, bool(steps))]
        records = steps.run(extracted) if steps else extracted
        if shows_schema:
            output.show_schema(records)
        else:
            output.show(records, files.name_of(path))
        notes += primary_key.problems(key, records)
        lines = list(trace.describe(self._extractor, counts, documents, suggests=not extracted))
        lines += steps.describe(len(extracted), len(records)) if steps else ()
        count = trace.page_count(page, self._slot.paging(self._config), len(records))
        lines.append(f"{counted(len(records), 'record')}. {count}")
        if not saved.body.strip():
            notes.insert(0, f"There is nothing in {files.name_of(path)}. Did the request succeed?")
        failures, accepted = self._losses()
        notes = [*self._warnings.kept, *accepted, *notes, *(steps.notes if steps else ())]
        say("\n".join([*lines, *(f"warning: {note}" for note in dict.fromkeys(notes)), *failures]))
        return bool(failures)

    def _trace(self, field: str, path: Path) -> Path:
        return _TracedPath(self._traced.setdefault((field, path), PathResult(field, path)))

    def _build_other(self, definition: JsonObject, decoder: Decoder | None) -> Any:
        if is_fetcher(definition):
            return self._fetcher
        return build_nested(self._factory, self._config, definition, decoder)

    def _unmatched_paths(self, page: Page, counts: Counts) -> Iterator[str]:
        """The paths that found nothing, unless the trace or a warning has named them."""
        check_page_items(page, counts)
        unused = [] if counts.innermost else filter(None, [page.page_items])
        results = (*unused, *self._traced.values())
        yield from (result.describe_miss() for result in results if result.missed)

    def _losses(self) -> tuple[list[str], list[str]]:
        """The lines for the losses that would fail a sync, and the notes on the others."""
        failures, notes = [], []
        for loss, action in self._warnings.losses.items():
            # A bare extractor may be meant for a stream that has a paginator.
            is_about_paging = loss.kind is LossKind.unread_pages and self._is_bare
            if action is OnLoss.fail and not is_about_paging:
                failures.append(f"error: A sync would fail here. {loss.as_error().message}")
            elif loss.kind not in _SHOWN_IN_THE_TRACE:
                notes.append(str(loss))
        return failures, notes

    def _notes_on(self, found: list[Any], has_steps: bool) -> Iterator[str]:
        # The steps either drop such a record, or fail with this same message.
        unfit = [record for record in found if not has_steps and not makes_an_object(record)]
        if unfit:
            yield f"A sync would fail here. {not_an_object(self._extractor, unfit[0]).message}"
        if lists := self._fetcher.fetches_asked_for:
            yield f"A sync would fetch {counted(lists, 'truncated list')}. `try` makes no request."


def _decoded(saved: Response, decoder: Decoder, path: str) -> list[Json]:
    try:
        decoded = decode(saved, decoder, "file", most_documents=_DOCUMENTS_KEPT)
    except Unreadable as error:
        raise files.FileError(files.name_of(path), str(error)) from None
    return decoded if type(decoded) is list else [decoded]
