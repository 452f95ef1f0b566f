"""The cases in `cases/`, each as a whole sync. `unit_tests/cases.py` says what a case holds."""

import pytest

from unit_tests.cases import CASES, check, sync


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    check(case, *sync(case))
