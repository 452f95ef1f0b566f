"""Choosing the main list among the lists of an envelope: the one that the API pages."""

import re

from ...runtime.conventions import as_count, plain_key, signs_in
from ...runtime.support import Json, spell
from ..doubt import Certainty, Choice
from ..words import id_keys, is_generic, singular, words_of, words_of_url
from .envelope import values_outside
from .shapes import OneRecord, RecordList

# Keys under which an API describes its records, or adds what they refer to.
_SIDE_KEY = re.compile(
    r"included?|includes|linked|references|meta(data)?|facets?|aggregations|filters|schema|columns|"
    r"fields|errors|warnings|notices|args|params|sort|suggestions"
)
_PAGE_SIZE_KEY = re.compile(r"limit|perpage|pagesize|maxresults|size|count|total(count)?")
# A list that leads by less than this is the main list only by a guess.
_CLEAR_LEAD = 3


def likeliest_first(roots: list[RecordList], document: Json) -> Choice[list[RecordList]]:
    """The lists in the order of how likely each is the main one. `document` is the first page."""
    outside = values_outside(document, [keys for root in roots for keys in root.places_used])
    sizes = {as_count(v) for keys, v in outside if _PAGE_SIZE_KEY.fullmatch(plain_key(keys[-1]))}
    scores = {root: _score(root, sizes) for root in roots}
    best, *others = sorted(
        roots, key=lambda root: (-scores[root], -len(root.items) * len(root.fields))
    )
    if not others or scores[best] - scores[others[0]] >= _CLEAR_LEAD:
        return Choice([best, *others], Certainty.certain)
    return Choice(
        [best, *others],
        Certainty.guess,
        f"Check that {spell(best.place.keys)} is the list that the API pages. That is a guess, and "
        f"it could be {spell(others[0].place.keys)}.",
    )


def _score(root: RecordList, page_sizes: set[int | None]) -> int:
    keys, length = root.place.keys, len(root.groups[0])
    nouns = [singular(word) for word in words_of_url(root.place.facts.url)]
    own_nouns = {singular(words_of(key)) for key in keys}
    has_own_signs = len(keys) > 1 and signs_in(root.place.holders[0], keys[-1], length)
    evidence = (
        (4, not own_nouns.isdisjoint(nouns[-1:])),
        (1, not own_nouns.isdisjoint(nouns)),
        (3, all(map(is_generic, keys[-1:]))),
        (3, length > 1 and length in page_sizes),
        (2, bool(has_own_signs)),
        (1, any(id_keys(root.fields, list(own_nouns)))),
        (-2, type(root) is OneRecord),
        (-6, any(_SIDE_KEY.fullmatch(plain_key(key)) for key in keys)),
    )
    return sum(points for points, holds in evidence if holds)
