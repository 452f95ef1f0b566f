"""What must change in a resolved manifest for a stock source to run it, and what cannot."""

from collections.abc import Iterator, Mapping

from ..cdk.finding import components_in, held_by
from ..cdk.scope import AUXILIARY
from ..cdk.strategies import NAMED_STRATEGIES
from ..checks.slots import mapping_at, slot_at
from ..runtime.building.definitions import (
    CARRIER,
    PARAMETERS,
    STRATEGIES,
    bundled,
    carrier,
    class_name_of,
    component_types,
    entries_of,
    extractor_types,
    is_carrier,
    type_of,
)
from ..runtime.messages import Place, Problem, quote
from ..runtime.values import Json, JsonObject
from .authors_code import BUNDLED_CLASSES, AuthorsCode
from .changes import MASK, Change, SetFields, Wrap
from .mappings import MappingChanges

_MODULES = ("components", "source_declarative_manifest.components")


class NeededChanges:
    def __init__(self, manifest: Mapping[str, Json], authors: AuthorsCode) -> None:
        self._manifest, self._authors = manifest, authors
        self._subclasses = authors.classes_built_on_ours()
        self.changes: list[Change] = []
        self.problems: list[Problem] = []
        # The places that get a carrier. What lies inside a carrier is rewritten only when the
        # bundle runs, so that the author can still edit it.
        self._carried: dict[Place, None] = {}
        for place, holder in components_in(manifest):
            self._check_class_name(place, holder)
            self.problems += (each.under(*place) for each in _what_a_bundle_lacks(holder))
            if not any(place[:length] in self._carried for length in range(len(place) + 1)):
                self._plan_slots(place, holder)
        wraps = [change.place for change in self.changes if isinstance(change, Wrap)]
        mappings = MappingChanges(
            manifest, [at for at in wraps if not is_carrier(mapping_at(manifest, at))]
        )
        self.changes += mappings.changes
        self.problems += mappings.problems
        self._check_config()

    def _plan_slots(self, place: Place, holder: Mapping[str, Json]) -> None:
        if type_of(holder) == "AsyncRetriever" and not holder.get("download_extractor"):
            slot = (*place, "download_extractor")
            inner = {"type": "DpathExtractor", "field_path": []}
            added = carrier(inner, bundled("Extractor"), **self._options(slot))
            masks = dict.fromkeys(self._masks(slot, holder), MASK)
            self.changes.append(SetFields(place, {"download_extractor": added | masks}))
            self._plan_strategy(slot)
        for field in dict.fromkeys(node.place[len(place)] for node in held_by(place, holder)):
            slot, value = (*place, field), holder[str(field)]
            if class_name_of(holder):
                self._plan_field_of_a_users_class(slot, holder, value)
            elif self._needs_a_carrier(value):
                self._wrap(slot, holder, "Extractor", self._options(slot))
                self._plan_strategy(slot)

    def _plan_field_of_a_users_class(
        self, slot: Place, holder: Mapping[str, Json], value: Json
    ) -> None:
        held = [entry for _, entry in entries_of(value)]
        if any(type_of(entry) in component_types() for entry in held):
            self._wrap(slot, holder, "NestedComponent", {})
        elif any(class_name_of(entry) == bundled("NestedComponent") for entry in held):
            self._carried[slot] = None
        elif any("expand_records_from_field" in each and "type" not in each for each in held):
            cause = "A bundle cannot tell what a custom component makes of a field without a type."
            self.problems.append(Problem(cause, "Add type: RecordExpander.", slot))

    def _needs_a_carrier(self, extractor: Mapping[str, Json]) -> bool:
        class_name = class_name_of(extractor)
        if class_name is None or is_carrier(extractor):
            return class_name is not None or type_of(extractor) in extractor_types()
        held = (each for _, each in components_in(extractor))
        return class_name.rpartition(".")[2] in self._subclasses or any(
            type_of(each) in component_types() or "expand_records_from_field" in each
            for each in held
        )

    def _wrap(
        self, slot: Place, holder: Mapping[str, Json], name: str, options: JsonObject
    ) -> None:
        self._carried[slot] = None
        self.changes.append(Wrap(slot, bundled(name), options, self._masks(slot, holder)))

    def _options(self, slot: Place) -> JsonObject:
        """The options that tell a carrier where it stands.

        Our factory knows that itself, but a stock factory does not pass it on.
        """
        above = [mapping_at(self._manifest, slot[:length]) for length in range(len(slot))][::-1]
        owner = next((e for e in above if type_of(e) in ("DeclarativeStream", *AUXILIARY)), {})
        is_streams = type_of(owner) == "DeclarativeStream"
        use = {"extractor": "records", "download_extractor": "downloads"}.get(str(slot[-1]))
        options: JsonObject = {"used_for": use if use and is_streams else "values"}
        if is_streams and "stream_template" not in slot[-4:] and isinstance(owner.get("name"), str):
            options["stream"] = owner["name"]
        steps = owner.get("transformations") or ()
        if use and any(
            type_of(s) == "AddFields" and s.get("fields") and not s.get("condition") for s in steps
        ):
            options["keep_empty_records"] = True
        return options

    def _plan_strategy(self, slot: Place) -> None:
        around = slot_at(slot, self._manifest)
        name, decoder = type_of(around.strategy), around.decoder.get("decoder", around.decoder)
        if name and type_of(decoder) in ("CsvDecoder", "JsonlDecoder") and slot[-1] == "extractor":
            cause = f"A stock source takes no paginator under {type_of(decoder)}."
            remedy = "Run this manifest with airbyte-cdk-ext itself."
            self.problems.append(Problem(cause, remedy, around.strategy_place))
        if name in STRATEGIES:
            place = around.strategy_place
            fields = {"type": "CustomPaginationStrategy", "class_name": bundled(name)}
            masks = self._masks((*place, "decoder"), around.strategy)
            self.changes.append(SetFields(place, fields | dict.fromkeys(masks, MASK)))

    def _masks(self, slot: Place, holder: Mapping[str, Json]) -> tuple[str, ...]:
        parameters = holder.get(PARAMETERS) or {}
        if parameters.get("type") is not None:
            cause = 'The CDK cannot build a custom component under a parameter named "type".'
            self.problems.append(
                Problem(cause, "Rename the parameter.", (*slot[:-1], PARAMETERS, "type"))
            )
        return tuple(
            name
            for name, value in parameters.items()
            if name not in (slot[-1], "decoder", "definition")
            and any(entry.get("type") is not None for _, entry in entries_of(value))
        )

    def _check_class_name(self, place: Place, component: Mapping[str, Json]) -> None:
        class_name, at = class_name_of(component), (*place, "class_name")
        if class_name is None or class_name in map(bundled, BUNDLED_CLASSES):
            return
        module, _, name = class_name.rpartition(".")
        if class_name == CARRIER or class_name in NAMED_STRATEGIES:
            self.changes.append(SetFields(place, {"class_name": bundled(name)}))
        elif module.partition(".")[0] == "airbyte_cdk_ext":
            remedy = "Use our component by its type, or subclass it in your components.py."
            self.problems.append(Problem(f"A bundle cannot load {quote(class_name)}.", remedy, at))
        elif module in _MODULES and not self._authors.defines(name):
            where = self._authors.path or "a components.py"
            remedy = (
                "Define it there."
                if self._authors.path
                else "Name the file with --components-path."
            )
            self.problems.append(Problem(f"The class {quote(name)} is not in {where}.", remedy, at))
        elif module not in _MODULES and module.partition(".")[0] != "airbyte_cdk":
            cause = f"The bundle does not carry the module {quote(module)}."
            remedy = (
                "It must be installed where the bundle runs; or move the class to components.py."
            )
            self.problems.append(Problem(cause, remedy, at, is_warning=True))

    def _check_config(self) -> None:
        place = ("spec", "connection_specification", "properties")
        if self.changes and "type" in mapping_at(self._manifest, place):
            cause = (
                'The CDK cannot build a custom component when the config has a field named "type".'
            )
            self.problems.append(Problem(cause, "Rename it.", (*place, "type"), is_about_name=True))


def _what_a_bundle_lacks(component: Mapping[str, Json]) -> Iterator[Problem]:
    if type_of(component) == "HttpRequester" and component.get("share_responses"):
        cause = "A bundle ignores share_responses, so each stream makes its own requests."
        yield Problem(cause, "It works in our sources only.", ("share_responses",), True)
    if type_of(component) == "HttpRequester" and component.get("fail_if_all_ignored"):
        cause = "A bundle ignores fail_if_all_ignored, so a wrong URL gives an empty stream."
        yield Problem(cause, "It works in our sources only.", ("fail_if_all_ignored",), True)
    fetches = component.get("truncated_list_retriever") and "expand_records_from_field" in component
    if fetches and component.get("max_concurrent_fetches", 1) > 1:
        cause = "A bundle's fetches do not share the source's API budget, and these are concurrent."
        remedy = "Keep max_concurrent_fetches within what the API allows."
        yield Problem(cause, remedy, ("max_concurrent_fetches",), True)
