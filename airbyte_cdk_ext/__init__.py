"""Fast, lossless, drop-in record extractors for Airbyte's declarative CDK.

The names load on first use, so that the command line can show its help without importing the CDK.
"""

from enum import Enum
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import models
    from .cdk.factory import ModelToComponentFactory
    from .cdk.sources import ConcurrentDeclarativeSource, YamlDeclarativeSource
    from .models import (
        CombineMode,
        FetchedItems,
        OnLoss,
        OnNonList,
        OnNoRecords,
        OnRepeatedName,
        TableLayout,
    )
    from .runtime.building.carrier import Extractor, OffsetIncrement, PageIncrement
    from .runtime.expanders.inheritance import ParentFieldPath
    from .runtime.expanders.record_expander import RecordExpander
    from .runtime.extractors.collected_extractor import CollectedExtractor
    from .runtime.extractors.combined_extractor import CombinedExtractor
    from .runtime.extractors.dpath_extractor import DpathExtractor
    from .runtime.extractors.table_extractor import TableColumns, TableExtractor
    from .runtime.extractors.tree_extractor import TreeExtractor
    from .runtime.stages.field_move import FieldMove
    from .runtime.stages.record_lookup import RecordLookup

    OnMissingPath = OnReportedErrors = OnTruncation = OnUnreadPages = OnLoss

__all__ = [
    "CollectedExtractor",
    "CombineMode",
    "CombinedExtractor",
    "ConcurrentDeclarativeSource",
    "DpathExtractor",
    "Extractor",
    "FetchedItems",
    "FieldMove",
    "ModelToComponentFactory",
    "OffsetIncrement",
    "OnLoss",
    "OnMissingPath",
    "OnNoRecords",
    "OnNonList",
    "OnRepeatedName",
    "OnReportedErrors",
    "OnTruncation",
    "OnUnreadPages",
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
    "Extractor": "runtime.building.carrier",
    "ModelToComponentFactory": "cdk.factory",
    "OffsetIncrement": "runtime.building.carrier",
    "PageIncrement": "runtime.building.carrier",
    "YamlDeclarativeSource": "cdk.sources",
}

# The type of each option that accepts a loss.
_NAMES_OF_ON_LOSS = ("OnMissingPath", "OnReportedErrors", "OnTruncation", "OnUnreadPages")

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name in _MODULES:
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        models = import_module(f"{__name__}.models")
        name = "OnLoss" if name in _NAMES_OF_ON_LOSS else name
        if name == "models" or issubclass(getattr(models, name), Enum):
            return getattr(models, name, models)
        return import_module(f"{__name__}.runtime.building.builder").component_class(name)

    def __dir__() -> list[str]:
        return sorted(__all__)
