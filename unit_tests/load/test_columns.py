"""No value is rounded, nulled or dropped, and names are only data."""

import pytest

from unit_tests.helpers import at
from unit_tests.load.shop import orders, table

TIME, DATE = ({"type": ["null", "string"], "format": each} for each in ("date-time", "date"))
TZ = "TIMESTAMP WITH TIME ZONE"


@pytest.mark.parametrize("loads", ["one", "several"])
def test_each_column_has_the_narrowest_type_that_holds_its_values(shop, loads):
    # By column: its schema, its values, and then its type and its values as text.
    cases = {
        "a": (None, [1, -(2**63)], "BIGINT", None),
        "b": (None, [1.5e-10, 0.1], "DOUBLE", None),
        "c": (None, [True, False], "BOOLEAN", ["true", "false"]),
        "d": (None, [1, 2.5], "DOUBLE", ["1.0", "2.5"]),
        "e": (None, [2**53 + 1, 2.5], "VARCHAR", None),
        "f": (None, [2.5, 2**53 + 1], "VARCHAR", None),
        "g": (None, [1, 10**30], "VARCHAR", None),
        "h": (None, [1, 2.5, "n/a"], "VARCHAR", None),
        "i": (None, [True, 1], "VARCHAR", ["true", "1"]),
        "j": (None, [{"n": 10**30}, [0.1]], "JSON", [f'{{"n":{10**30}}}', "[0.1]"]),
        "k": (None, [[1], "text"], "VARCHAR", None),
        "l": (None, [None, 1], "BIGINT", ["1"]),
        "m": (None, ["007", "2024-01-01", "null", ""], "VARCHAR", None),
        "n": (None, [float("nan"), float("inf")], "DOUBLE", None),
        "o": (None, ["a\0b", "\ud800"], "VARCHAR", ["a\0b", "\\ud800"]),
        "p": ({"type": "number"}, [2**53 + 1], "BIGINT", None),
        "q": ({"type": "integer"}, [1, "x"], "VARCHAR", None),
        "r": ({"type": "boolean"}, [], "BOOLEAN", []),
        "s": (TIME, ["2024-01-01T10:00:00+02:00"], TZ, ["2024-01-01 08:00:00+00"]),
        "t": (TIME, ["2024-01-01T10:00:00.5Z", ""], "VARCHAR", None),
        "u": (TIME, ["2024-01-01T10:00:00.123456789Z"], "VARCHAR", None),
        "v": (DATE, ["2024-02-29"], "DATE", None),
        "w": (DATE, ["2024-02-29", "2023-02-29"], "VARCHAR", None),
        "x": (
            DATE,
            ["2024-01-01", "2024-01-01T00:00:01Z"],
            TZ,
            ["2024-01-01 00:00:00+00", "2024-01-01 00:00:01+00"],
        ),
    }
    shop.streams = [orders(schema={name: case[0] for name, case in cases.items() if case[0]})]
    for n in range(4):
        shop.edit(n, **{name: case[1][n] for name, case in cases.items() if case[1][n:]})
        if loads == "several" or n == 3:
            shop.load()
    wanted = {
        name: (its_type, [*map(str, values)] if texts is None else texts)
        for name, (_, values, its_type, texts) in cases.items()
    }
    assert {name: shop.column(name) for name in cases} == wanted


def test_names_stay_as_they_are_and_each_keeps_its_column(shop):
    names = ["Name", "name", 'a"; DROP TABLE orders; --', "", "rowid", "flag_2", "é.*"]
    shop.streams = [table("My 'orders\"", at("data"), ["id"], "at")]
    for flags, order in ((), names), ((), names[::-1]), (("--full-refresh",), names[::-1]):
        del shop.orders[0]
        shop.edit(0, **{name: f"<{name}>" for name in order})
        shop.load(*flags)
        columns = [row[0] for row in shop.ask('''DESCRIBE "My 'orders"""''')]
        (row,) = shop.ask('''FROM "My 'orders""" WHERE id = 0''')
        values = dict(zip(columns, row, strict=True))
        in_table = ["Name", "name_2", names[2], "_2", *names[4:]]
        assert [values[each] for each in in_table] == [f"<{name}>" for name in names]


def test_a_stream_without_records_gets_a_table_and_its_columns_later(shop):
    shop.streams, held, shop.orders = [orders(None, None)], shop.orders, {}
    shop.load()
    assert shop.ask("SELECT count(*) FROM orders") == [(0,)]
    shop.orders = held
    shop.load()
    assert [row[0] for row in shop.ask("DESCRIBE orders")] == ["id", "at", "lines"]
