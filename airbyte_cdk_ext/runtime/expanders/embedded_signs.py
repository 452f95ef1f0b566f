"""Finding the signs that an embedded list is truncated, for an expander with no truncation path."""

from dataclasses import dataclass, field

from ..conventions import Sign, SignKind, may_be_a_sign, sign_of_more, signs_in, signs_named_after
from ..paths import Path
from ..support import Json, JsonObject, spell

# HAL keeps a list under this key, and the signs beside this key.
_HAL_LISTS = "_embedded"
_MOST_KEYS_CACHED = 10_000


def option_for(sign: Sign) -> str:
    """The field of an expander that should be given the sign's path."""
    return "truncation_total_path" if sign.kind is SignKind.count else "truncation_indicator_path"


@dataclass(frozen=True)
class SignFinder:
    """Finds the signs of truncation for the list at one expander's path."""

    list_path: Path
    # From the parent to the object that has the signs, and from that object to the list.
    holder_path: Path
    path_in_holder: Path
    # A cache of keys that are no sign. Most pages have only these, and so are quick to check.
    _harmless_keys: set[Json] = field(default_factory=set, init=False)

    @classmethod
    def of(cls, path: Path, matches_are_items: bool) -> "SignFinder | None":
        """None when the path has no fixed key for its list."""
        end = len(path)
        if matches_are_items and path.wildcards:
            end = path.wildcards[-1]  # As in [edges, "*", node].
        if end < 1 or end - 1 in path.wildcards or path.descends:
            return None
        start = end - 2 if path.names[: end - 1][-1:] == (_HAL_LISTS,) else end - 1
        return cls(path, path.part(0, start), path.part(start, end))

    def signs_of_more(self, parents: list[Json]) -> set[Sign]:
        holders = self.holder_path.find(parents) if self.holder_path else parents
        try:
            if all(map(self._harmless_keys.issuperset, holders)):
                return set()
        except TypeError:
            pass  # A holder is not an object.
        keys = set().union(*(each for each in holders if type(each) is dict))
        if not any(map(self.may_be_a_sign, keys)):
            if len(self._harmless_keys) + len(keys) <= _MOST_KEYS_CACHED:
                self._harmless_keys.update(keys)
            return set()
        found = (sign_of_more(self.signs_in(each)) for each in holders if type(each) is dict)
        return set(filter(None, found))

    def signs_in(self, holder: JsonObject) -> list[Sign]:
        items, key = self.path_in_holder.first(holder), self.path_in_holder.names[-1]
        is_only_child = self.list_path.under_xml and type(items) is not list and items is not None
        length = 1 if is_only_child else len(items) if isinstance(items, list | dict) else 0
        if not self.holder_path:
            return signs_named_after(holder, key, length)
        signs = signs_in(holder, key, length, is_embedded=True)
        # Without the list, a count may be all that the request asked for.
        if items is None or any(s.kind is SignKind.flag and not s.says_more for s in signs):
            return [sign for sign in signs if sign.kind is not SignKind.count]
        return signs

    def describe(self, sign: Sign) -> tuple[str, str]:
        """What was seen, and how to get the rest."""
        path = spell((*self.holder_path.labels, *sign.keys))
        remedy = f"Set {option_for(sign)} to {path}"
        if self.holder_path.wildcards:
            remedy = f'Give each "*" a record_expander, set {option_for(sign)} on the last one'
        return (
            f"The list at {self.list_path} is truncated, as {path} shows.",
            f"{remedy}, and add a truncated_list_retriever to fetch the rest.",
        )

    def may_be_a_sign(self, key: object) -> bool:
        return may_be_a_sign(key) and (bool(self.holder_path) or "@" in str(key))
