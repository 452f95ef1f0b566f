"""Whether a stream's primary key tells its records apart."""

from collections.abc import Iterator, Sequence

from ..cdk.stream_facts import key_paths
from ..runtime.messages import counted, spell
from ..runtime.paths import follow
from ..runtime.values import Json


def problems(primary_key: Json, records: Sequence[Json]) -> Iterator[str]:
    paths = key_paths(primary_key)
    if not paths:
        return
    keys = [[follow(record, path) for path in paths] for record in records]
    whole = [repr(key) for key in keys if None not in key]
    name = f"The primary_key {spell('.'.join(map(str, path)) for path in paths)}"
    of_all = f"of {counted(len(records), 'record')}"
    if missing := len(keys) - len(whole):
        yield f"{name} is missing or null in {missing} {of_all}."
    if repeats := len(whole) - len(set(whole)):
        yield (
            f"{name} repeats in {repeats} {of_all}. A destination that keeps one record for each "
            f"key would keep {len(set(whole))} of those {len(whole)}."
        )
