"""One value that a record takes from its parent."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import InitVar, dataclass
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.context import Component
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.errors import refuse


@dataclass
class ParentFieldPath(Component):
    """Gives each record a value of its parent's, such as the id that joins the two.

    It copies the value at `parent_path`, or null, to `record_path` in the record.

    >>> line = {"sku": "a"}
    >>> ParentFieldPath(["id"], ["order_id"], {}, {}).copy_onto({"id": 7}, line)
    >>> line
    {'sku': 'a', 'order_id': 7}
    """

    parent_path: Sequence[paths.Segment]
    record_path: Sequence[paths.Segment]
    config: Config
    parameters: InitVar[Mapping[str, Any]]

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self._parent_path = paths.as_templates(self.parent_path, parameters, "parent_path")
        self._record_path = paths.as_templates(self.record_path, parameters, "record_path")
        source = paths.resolve(self._parent_path, self.config, one_place=True)
        self.resolved_source = self.stream_context.watched("parent_path", source)
        self.resolved_target = paths.resolve(self._record_path, self.config, one_place=True)
        refuse(
            [
                *paths.one_place_problems(source, "parent_path", may_be_empty=False),
                *paths.one_place_problems(self.resolved_target, "record_path", may_be_empty=False),
            ]
        )

    def claimed_path(self) -> paths.Path:
        """The target, as far as it can be known without the whole config."""
        return paths.resolve_or_placeholder(self._record_path, self.config)

    def evaluated_parent_path(self) -> list[Any]:
        return [segment.eval(self.config) for segment in self._parent_path]

    def evaluated_record_path(self) -> list[Any]:
        return [segment.eval(self.config) for segment in self._record_path]

    def copy_onto(
        self, parent_record: Mapping[str, Any], child_record: MutableMapping[str, Any]
    ) -> None:
        paths.write_field(
            child_record, self.resolved_target, copy_json(self.resolved_source.first(parent_record))
        )
