"""Fast, lossless, drop-in record extractors for Airbyte's declarative CDK.

The names load on first use, so that the command line can answer without importing the CDK.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airbyte_cdk_ext import models
    from airbyte_cdk_ext.cdk.factory import ModelToComponentFactory
    from airbyte_cdk_ext.cdk.sources import ConcurrentDeclarativeSource, YamlDeclarativeSource
    from airbyte_cdk_ext.models import (
        CombineMode,
        OnMissingPath,
        OnNonList,
        OnNoRecords,
        OnRepeatedName,
        TableLayout,
    )
    from airbyte_cdk_ext.runtime.envelope import Extractor, OffsetIncrement, PageIncrement
    from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
    from airbyte_cdk_ext.runtime.expanders.record_expander import RecordExpander
    from airbyte_cdk_ext.runtime.extractors.collected_extractor import CollectedExtractor
    from airbyte_cdk_ext.runtime.extractors.combined_extractor import CombinedExtractor
    from airbyte_cdk_ext.runtime.extractors.dpath_extractor import DpathExtractor
    from airbyte_cdk_ext.runtime.extractors.table_columns import TableColumns
    from airbyte_cdk_ext.runtime.extractors.table_extractor import TableExtractor
    from airbyte_cdk_ext.runtime.extractors.tree_extractor import TreeExtractor
    from airbyte_cdk_ext.runtime.stages.field_move import FieldMove
    from airbyte_cdk_ext.runtime.stages.record_lookup import RecordLookup

__all__ = [
    "CollectedExtractor",
    "CombineMode",
    "CombinedExtractor",
    "ConcurrentDeclarativeSource",
    "DpathExtractor",
    "Extractor",
    "FieldMove",
    "ModelToComponentFactory",
    "OffsetIncrement",
    "OnMissingPath",
    "OnNoRecords",
    "OnNonList",
    "OnRepeatedName",
    "PageIncrement",
    "ParentFieldPath",
    "RecordExpander",
    "RecordLookup",
    "TableColumns",
    "TableExtractor",
    "TableLayout",
    "TreeExtractor",
    "YamlDeclarativeSource",
    "models",
]

# Any other name is a component or an enum of the schema, and is found by that name.
_MODULES = {
    "ConcurrentDeclarativeSource": "cdk.sources",
    "Extractor": "runtime.envelope",
    "ModelToComponentFactory": "cdk.factory",
    "OffsetIncrement": "runtime.envelope",
    "PageIncrement": "runtime.envelope",
    "YamlDeclarativeSource": "cdk.sources",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name in _MODULES:
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        if name == "models":
            return import_module(f"{__name__}.models")
        return import_module(f"{__name__}.runtime.build").public_class(name)

    def __dir__() -> list[str]:
        return sorted(__all__)
