"""The same work in pandas and glom, where they can do it. Both start from `orjson.loads`."""

from collections.abc import Callable
from typing import Any

import glom
import orjson
import pandas

from tools.benchmark.pages import BRANCHES

Extract = Callable[[bytes], Any]


def _normalized(**arguments: Any) -> Extract:
    def extract(body: bytes) -> Any:
        frame = pandas.json_normalize(orjson.loads(body)["data"], max_level=0, **arguments)
        return frame.to_dict("records")

    return extract


def _frame(body: bytes) -> Any:
    names, *rows = orjson.loads(body)
    return pandas.DataFrame(rows, columns=names).to_dict("records")


def _glommed(spec: Any) -> Extract:
    return lambda body: list(glom.glom(orjson.loads(body), spec))


_LINES = ["lines", "data"]
_EACH_LINE_WITH_ITS_PARENT = (
    glom.S(parent={"parent_id": glom.T["id"], "parent_created": glom.T["created"]}),
    "lines.data",
    [glom.Invoke(dict).specs(glom.T).star(kwargs=glom.S["parent"])],
)

PANDAS: dict[str, Extract] = {
    "plain": _normalized(),
    "expansion": _normalized(record_path=_LINES),
    "parent_fields": _normalized(record_path=_LINES, meta=["id", "created"], meta_prefix="parent_"),
    "table": _frame,
}
GLOM: dict[str, Extract] = {
    "plain": _glommed("data"),
    "expansion": _glommed(("data", ["lines.data"], glom.Flatten())),
    "parent_fields": _glommed(("data", [_EACH_LINE_WITH_ITS_PARENT], glom.Flatten())),
    "union": _glommed(({name: name for name in BRANCHES}, glom.T.values(), glom.Flatten())),
    "first_match": _glommed(glom.Coalesce("items", "results", "data", skip=[])),
}
