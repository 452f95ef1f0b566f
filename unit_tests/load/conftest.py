from importlib import import_module

import pytest

from unit_tests.load.shop import Shop
from unit_tests.loopback import running

# Once here, and not again in each fork.
import_module("airbyte_cdk_ext.cli.load")


@pytest.fixture
def shop(folder):
    shop = Shop()
    with running(shop.answer) as shop.server:
        yield shop
