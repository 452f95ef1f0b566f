"""A child endpoint, such as /orders/{id}/payments, which is called once for each parent."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from ..runtime.messages import quote as in_quotes
from ..runtime.values import Json, JsonObject
from ..suggest.keys import is_key
from ..suggest.manifest import Endpoint
from ..suggest.request import Request
from ..suggest.responses import CannotSuggest, NotFound, NothingToRead
from ..suggest.streams import Stream, columns_of, schema_of
from ..suggest.words import is_id_word, singular, unused, words_of
from ..suggest.writing import Certainty, Choice, as_literal, quoted, template

PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")
_NO_VALUES = (None, "", ".", "..")
# To learn a child endpoint: the most parents to call, and the most that have records.
_MOST_PARENTS, _MOST_WITH_RECORDS = 100, 5


class Parent(NamedTuple):
    endpoint: Endpoint
    # The path of its main stream's definition.
    reference: str
    # For each placeholder of its own URL, the field in which its records have the value.
    placeholders: list[str]

    @property
    def stream(self) -> Stream:
        return self.endpoint.streams[0]

    @property
    def noun(self) -> str:
        return singular(self.stream.name.rpartition("_")[2])


def shape_of(url: str) -> str:
    """Equal for URLs that differ only in their placeholders' names, their ending or their query."""
    return re.sub(r"(\.(json|xml|csv))?/*$", "", PLACEHOLDER.sub("{}", url.partition("?")[0]))


def parent_url(url: str) -> str | None:
    """The URL that this one extends."""
    address = url.partition("?")[0]
    last_run = list(re.finditer(rf"([/(']*{PLACEHOLDER.pattern})+", address))
    return address[: last_run[-1].start()] if last_run else None


def child_of(
    parent: Parent, request: Request, learn: Callable[[Request], Endpoint]
) -> tuple[Endpoint, list[str]]:
    """The endpoint, and for each of its placeholders the field that its records have it in."""
    names = PLACEHOLDER.findall(request.address)
    fields = [
        *parent.placeholders,
        *(_field_for(n, parent) for n in names[len(parent.placeholders) :]),
    ]
    key = list(parent.stream.primary_key.value) or fields
    carried = list(dict.fromkeys([fields[-1], *fields, *key]))
    reads = {name: f"stream_slice.extra_fields[{quoted(name)}]" for name in carried[1:]}
    reads[carried[0]] = f"stream_slice[{quoted(carried[0])}]"
    records = (e for e in parent.stream.records if all(e.get(n) not in _NO_VALUES for n in carried))
    partitions = ({name: each[name] for name in carried} for each in records)
    samples = _samples((_filled(request, fields, reads, each) for each in partitions), learn)
    added = {name: _name_in_child(name, parent, samples) for name in carried}
    best = max(samples, key=_worth)
    values = best.pages.request.partition
    new_fields = [
        {"path": [added[name]], "value": template(reads[name]), **_value_type(values[name])}
        for name in carried
    ]
    config = {
        "type": "ParentStreamConfig",
        "stream": {"$ref": parent.reference},
        "parent_key": as_literal(carried[0]),
        "partition_field": as_literal(carried[0]),
        **({"extra_fields": [[as_literal(name)] for name in carried[1:]]} if carried[1:] else {}),
    }
    endpoint = replace(
        best,
        streams=_joined(best, samples, [added[name] for name in key], added),
        router={"type": "SubstreamPartitionRouter", "parent_stream_configs": [config]},
        transformations=[{"type": "AddFields", "fields": new_fields}],
    )
    return endpoint, [added[name] for name in fields]


def _field_for(placeholder: str, parent: Parent) -> str:
    stream, words = parent.stream, words_of(placeholder)
    fields = {words_of(name): name for name in stream.schema["properties"]}
    noun = parent.noun
    own_key = [name for name in stream.primary_key.value if name not in parent.placeholders]
    # As in {order_id} and {order} for the field `id`, and {order_number} for `number`.
    choices = [fields.get(words), fields.get(words.removeprefix(f"{noun}_"))]
    choices += own_key if len(own_key) == 1 and (is_id_word(words) or words in (noun, "pk")) else []
    if field := next((each for each in choices if each not in (None, *parent.placeholders)), None):
        return str(field)
    raise CannotSuggest(
        f"The records of {stream.name} have no field {in_quotes(placeholder)}. Name one of their "
        "fields between the braces."
    )


def _filled(
    request: Request, fields: list[str], reads: dict[str, str], values: JsonObject
) -> Request:
    """For one parent. Each value stays within one segment of the path."""
    in_address, in_manifest = iter(fields), iter(fields)
    address = PLACEHOLDER.sub(
        lambda _: quote(str(values[next(in_address)]), safe=""), request.address
    )
    segments: dict[int, str] = {}
    for position, segment in enumerate(request.address.split("/")):
        texts = PLACEHOLDER.split(segment)[::2]
        for text in texts[1:]:
            read = reads[field := next(in_manifest)]
            # No URL can hold these three ids, which would lead to another endpoint.
            guard = f" if {read} not in ['', '.', '..'] else '%252E'" * (type(values[field]) is str)
            value = template(f"{read} | urlencode | replace('/', '%2F'){guard}")
            start = segments.get(position, quote(texts[0], safe="()'%:=,"))
            segments[position] = start + value + quote(text, safe="()'%:=,")
    return replace(request, address=address, segments=segments, partition=values)


def _samples(requests: Iterator[Request], learn: Callable[[Request], Endpoint]) -> list[Endpoint]:
    samples: list[Endpoint] = []
    failure: CannotSuggest = NothingToRead("No parent has a value for the placeholder.")
    for number, request in zip(range(_MOST_PARENTS), requests, strict=False):
        try:
            samples.append(learn(request))
        except NothingToRead:
            failure = NothingToRead(f"None of the first {number + 1} parents has records there.")
        except NotFound as error:
            failure = failure if number else error
        if len(samples) >= _MOST_WITH_RECORDS:
            break
    if not samples:
        raise failure
    return samples


def _worth(sample: Endpoint) -> tuple[bool, bool, bool, int]:
    """A parent with several pages shows the most. One whose pages cannot be read must not hide."""
    pages = sample.pages
    is_tested = pages.paginator.certainty is Certainty.tested
    length = len(sample.streams[0].records)
    return is_tested, pages.are_all is False, bool(pages.paginator.value), length


def _name_in_child(name: str, parent: Parent, samples: list[Endpoint]) -> str:
    """A name that the child's records do not use for another value."""
    noun, words = parent.noun, words_of(name)
    is_named = name in parent.placeholders or words.startswith(f"{noun}_")
    usual = words if is_named else f"{noun}_{words}"
    taken = {
        field.lower()
        for sample in samples
        for record in (record for stream in sample.streams for record in stream.records)
        for field, value in record.items()
        if field != usual or value != sample.pages.request.partition[name]
    }
    return unused([usual, f"parent_{usual}"], taken)


def _value_type(value: Json) -> JsonObject:
    """Without it, the CDK would read an id such as 12e5 as a number."""
    return {"value_type": "string"} if type(value) is str else {}


def _joined(
    best: Endpoint, samples: list[Endpoint], key: list[str], added: dict[str, str]
) -> list[Stream]:
    """The streams of all the samples, with the parent's key in each key and each schema."""
    streams: dict[str, list[Stream]] = {}
    for sample in [best, *(each for each in samples if each is not best)]:
        values = {added[name]: each for name, each in sample.pages.request.partition.items()}
        for stream in sample.streams:
            streams.setdefault(stream.name, []).append(
                replace(stream, records=[values | each for each in stream.records])
            )
    return [_with_key(versions, key) for versions in streams.values()]


def _with_key(versions: list[Stream], parents_key: list[str]) -> Stream:
    """The parent's key alone is unique only while no parent has two records."""
    best = max(versions, key=lambda each: len(each.records))
    records = [record for each in versions for record in each.records]
    own = [name for name in best.primary_key.value if name not in parents_key]
    key = replace(best.primary_key, value=(*parents_key, *own))
    if not (own and is_key([(name,) for name in key.value], [[each] for each in records])):
        why = f"Choose a primary_key for {best.name}: its records have no id of their own."
        key = Choice((), Certainty.guess, why)
    schema = schema_of(columns_of(records), key.value)
    return replace(best, primary_key=key, schema=schema, records=records)
