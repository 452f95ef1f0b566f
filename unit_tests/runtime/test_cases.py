"""The cases in `cases/`, each as a whole sync. `unit_tests/cases.py` says what a case holds."""

import pytest

from unit_tests.cases import CASES, check, sync
from unit_tests.helpers import CDK


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    if "JsonItemsDecoder" in str(case) and CDK < (7, 39):
        pytest.skip("This CDK lacks the decoder.")
    check(case, *sync(case))
