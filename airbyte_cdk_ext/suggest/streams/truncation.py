"""The fields of an expander whose list may be truncated, and the retriever for the rest."""

from typing import NamedTuple

from ...runtime.conventions import Sign, SignKind
from ...runtime.expanders.embedded_signs import SignFinder, option_for
from ...runtime.paths import compile_path, follow
from ...runtime.support import Json, spell
from ..doubt import to_do
from ..endpoint import Endpoint
from ..lists.shapes import LabelledLists, RecordList, Table, WrappedItems
from ..paging.detectors import following, link_at
from ..quoting import are_plain, as_segments
from ..words import Keys, keys_of, objects_in
from ..yaml_text import Shared

_CONCURRENT_FETCHES = 4


class _SignInParent(NamedTuple):
    sign: Sign
    # From the parent to the object that has the sign, and one such parent.
    holder_keys: Keys
    parent: Json

    @property
    def keys(self) -> Keys:
        return (*self.holder_keys, *self.sign.keys)


def truncation_fields(
    records: RecordList, parents: list[Json], stream: str, endpoint: Endpoint, main_keys: Keys
) -> dict[Json, Json]:
    """`main_keys` is where a page has the main list."""
    signs = _signs_of(records, parents)
    link = next(filter(_is_a_link, signs), None)
    place = spell(records.place.keys)
    if link and not endpoint.leads_elsewhere(_link_in(link)):
        retriever = Shared(f"rest_of_{stream}", _retriever(records, link, endpoint, main_keys))
        # Some APIs send the link for every list, and a flag that says whether to follow it.
        flags = (each for each in signs if each.sign.kind is SignKind.flag and _can_be_a_path(each))
        indicator = next((each for each in flags if each.keys[-1] != "truncated"), link)
        return {
            "truncation_indicator_path": list(indicator.keys),
            "truncated_list_retriever": retriever.reference(),
            "fetched_items": "append",
            "max_concurrent_fetches": _CONCURRENT_FETCHES,
        }
    if not signs:
        return {}
    # An indicator must be true for a truncated list. `done: false` is left to the sync's own check.
    chosen = reversed([each for each in signs if _can_be_a_path(each)])
    why = "its link leads to another host" if link else "the API may embed only the first items"
    remark = f"Give the record_expander of {place} a truncated_list_retriever: {why}."
    return {option_for(each.sign): list(each.keys) for each in chosen} | to_do(remark)


def _signs_of(records: RecordList, parents: list[Json]) -> list[_SignInParent]:
    """One for each place. Those that say "more" in some parent come first."""
    if isinstance(records, LabelledLists | Table) or not are_plain(records.place.keys):
        return []
    path = compile_path(tuple(records.path), under_xml=records.place.facts.is_xml)
    finder = SignFinder.of(path, matches_are_items=isinstance(records, WrappedItems))
    if finder is None:
        return []
    holder_keys = records.place.keys[: len(finder.holder_path)]
    holders = finder.holder_path.find(parents)
    if not any(map(finder.may_be_a_sign, keys_of(holders))):
        return []
    found: dict[Sign, _SignInParent] = {}
    for parent in parents:
        for holder in objects_in([follow(parent, holder_keys)]):
            for sign in finder.signs_in(holder):
                found.setdefault(sign, _SignInParent(sign, holder_keys, parent))
    in_order = sorted(
        found.values(), key=lambda each: (not each.sign.says_more, each.sign.kind.value)
    )
    return [each for each in in_order if are_plain(tuple(map(str, each.keys)))]


def _is_a_link(found: _SignInParent) -> bool:
    """An empty one too, since a longer list will have a link in that place."""
    is_text = isinstance(follow(found.parent, found.keys), str | None)
    return found.sign.kind is SignKind.link and is_text and _can_be_a_path(found)


def _link_in(found: _SignInParent) -> str:
    return follow(found.parent, found.keys) or ""


def _is_true(found: _SignInParent) -> bool:
    return follow(found.parent, found.keys) in (True, "true")


def _can_be_a_path(found: _SignInParent) -> bool:
    if found.sign.kind is SignKind.flag:
        return _is_true(found) == found.sign.says_more
    return int not in map(type, found.keys)


def _retriever(
    records: RecordList, link: _SignInParent, endpoint: Endpoint, main_keys: Keys
) -> dict[Json, Json]:
    """The link is not called, so the shape of its response is a guess."""
    list_keys, link_keys = records.place.keys[len(link.holder_keys) :], link.sign.keys
    if not link.holder_keys:
        # OData: `Trips@odata.nextLink` leads to a page like any other.
        list_keys, link_keys = ("value",), ("@" + link_keys[0].rpartition("@")[2],)
    elif main_keys[-len(list_keys) :] == list_keys and "*" not in records.way_in:
        # The main list has the same shape, so the response has the same envelope around it.
        envelope = main_keys[: -len(list_keys)]
        list_keys, link_keys = (*envelope, *list_keys), (*envelope, *link_keys)
    example = _link_in(link) or endpoint.address
    url = endpoint.link_template(
        link_at("stream_slice.parent_record", link.keys, link.parent), example
    )
    paginator = following(
        link_at("response", link_keys, None), example, "", endpoint, ()
    ).paginator()
    path = [*as_segments(list_keys), *records.way_in]
    return {
        **to_do(
            f"Check the fetch of the rest of {spell(records.place.keys)}. Its link was not called. "
            f"The response is taken to hold only the missing items, at {spell(path)}."
        ),
        "type": "SimpleRetriever",
        "requester": endpoint.requester_for(url) | {"share_responses": True},
        **({"decoder": {"type": "XmlDecoder"}} if records.place.facts.is_xml else {}),
        "record_selector": {
            "type": "RecordSelector",
            "extractor": {"type": "DpathExtractor", "field_path": path},
        },
        "paginator": paginator,
    }
