"""From stock's TypeTransformer and a schema to a closure."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from airbyte_cdk.sources.utils import transform
from airbyte_cdk.sources.utils.transform import TransformConfig, TypeTransformer

from ..pipeline.fields import Transformation
from ..pipeline.normalize import Mismatch, Normalizer, compile_schema
from ..runtime.known_code import may_replace
from ..runtime.values import Json, copy_json
from .versions import is_unchanged


class Normalizers:
    """Keeps one stream's converter for as long as its schema stays the same."""

    def __init__(self) -> None:
        self._last: tuple[Json, Normalizer | None] = None, None

    def for_page(self, step: Any, schema: Mapping[str, Any]) -> Transformation | None:
        """None when there is nothing to do."""
        is_usual = is_unchanged(step, TypeTransformer)
        if is_usual and may_replace("normalisation"):
            if step._config == TransformConfig.NoTransform:
                return None
            is_default = step._config == TransformConfig.DefaultSchemaNormalization
            if is_default and not step._custom_normalizer and (compiled := self._compiled(schema)):
                return partial(_normalize, compiled.normalize, step.get_error_message)
        return lambda record: step.transform(record, schema)

    def _compiled(self, schema: Mapping[str, Json]) -> Normalizer | None:
        known, compiled = self._last
        if known != schema:
            known = copy_json(schema)
            compiled = compile_schema(known, TypeTransformer.default_convert)
            self._last = known, compiled
        return compiled


def _normalize(
    normalize: Callable[[Json], Sequence[Mismatch]], describe: Callable[[Json], str], record: Json
) -> None:
    for mismatch in normalize(record):
        transform.logger.warning(describe(mismatch))
