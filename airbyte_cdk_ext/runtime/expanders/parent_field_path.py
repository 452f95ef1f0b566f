"""One value that a record takes from its parent."""

from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import InitVar, dataclass

from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Segments
from ..paths import write_field
from ..support import Json, Problem, copy_json

SOURCE = PathOption(
    "parent_path", one_place=True, may_be_empty=False, may_miss=True, kept_as="_parent_path"
)
TARGET = PathOption("record_path", one_place=True, may_be_empty=False, kept_as="_record_path")


@dataclass
class ParentFieldPath(Component):
    """Gives each record a value of its parent's, such as the id that joins the two.

    It copies the value at `parent_path`, or null, to `record_path` in the record.

    >>> line = {"sku": "a"}
    >>> ParentFieldPath(["id"], ["order_id"], {}, {}).copy_onto({"id": 7}, line)
    >>> line
    {'sku': 'a', 'order_id': 7}
    """

    PATHS = (SOURCE, TARGET)

    parent_path: Segments
    record_path: Segments
    config: Config
    parameters: InitVar[Mapping[str, Json]]

    def definition_problems(self) -> Iterable[Problem]:
        # As in stock, a template that cannot be rendered is refused now, and not when reading.
        for option in self.PATHS:
            option.resolve(self)
        return ()

    def evaluated_parent_path(self) -> list[Json]:
        return [segment.eval(self.config) for segment in vars(self)["_parent_path"]]

    def evaluated_record_path(self) -> list[Json]:
        return [segment.eval(self.config) for segment in vars(self)["_record_path"]]

    def copy_onto(
        self, parent_record: Mapping[str, Json], child_record: MutableMapping[str, Json]
    ) -> None:
        value = copy_json(SOURCE.resolve(self).first(parent_record))
        write_field(child_record, TARGET.resolve(self), value)
