"""The database file: what `load` refuses, what it stores, and what a kill or a full disk leaves."""

import json
import os
import random
import resource
import signal
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryFile

import duckdb
import pytest

from unit_tests.commands import invoke, run_forked, spawn
from unit_tests.helpers import on_the_newest_cdk
from unit_tests.load.shop import SINCE, lines, moment, orders, skus


def run(shop, start):
    with TemporaryFile("w+") as said:
        status = run_forked(shop.command(), said.fileno(), said.fileno(), start)
        said.seek(0)
        return status, said.read()


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("CREATE TABLE Orders AS SELECT 1", 'a table "orders" that load did not make'),
        ("CREATE VIEW lines AS SELECT 1", 'a table "lines" that load did not make'),
        (
            "CREATE SCHEMA _airbyte_cdk_ext;"
            "CREATE TABLE _airbyte_cdk_ext.format AS SELECT 2 AS version",
            "A later release",
        ),
    ],
)
def test_what_is_not_ours_is_refused_before_any_request(shop, sql, said):
    shop.ask(sql)
    assert (said in shop.load("--full-refresh", status=1), shop.server.calls) == (True, [])


def test_a_file_that_is_no_database_is_left_as_it_is(shop):
    Path("shop.duckdb").write_text("id,name\n1,a\n")
    assert "no DuckDB file" in shop.load(status=1)
    assert (Path("shop.duckdb").read_text(), shop.server.calls) == ("id,name\n1,a\n", [])


@on_the_newest_cdk
def test_a_file_that_another_process_holds_is_refused(shop):
    with duckdb.connect("shop.duckdb"):
        outcome = spawn(*shop.command())
    assert (outcome.status, "Another process" in outcome.err, shop.server.calls) == (1, True, [])


@pytest.mark.parametrize("changed", [orders(key=["at"]), orders(cursor=None)])
def test_a_changed_key_or_cursor_needs_a_full_refresh(shop, changed):
    shop.load()
    shop.streams[0] = changed
    del shop.orders[0]
    shop.server.calls.clear()
    assert ("--full-refresh" in shop.load(status=1), shop.server.calls) == (True, [])
    shop.load("--full-refresh")
    shop.assert_whole()


def test_a_table_that_was_dropped_is_loaded_afresh_and_one_made_in_its_place_is_refused(shop):
    shop.load()
    shop.ask("DROP TABLE orders")
    shop.load()
    shop.assert_whole()
    shop.ask("CREATE OR REPLACE TABLE orders AS SELECT 1 AS mine")
    assert "did not make" in shop.load(status=1)


def test_a_database_of_version_1_opens_whole_and_resumes(shop):
    shop.ask(Path(__file__).with_name("version_1.sql").read_text())
    shop.orders[5]["note"] = "new"
    shop.load()
    rows = shop.ask('SELECT id, "Note", note_2 FROM orders ORDER BY id')
    assert rows == [(5, None, "new"), (70, "upper", "lower")]
    assert [shop.skus_of(n) for n in (5, 70, 71)] == ["ab", "a", ""]


def test_a_secret_in_the_state_is_not_stored_and_the_state_still_resumes(shop):
    router = {"type": "ListPartitionRouter", "cursor_field": "k", "values": "{{ [config['k']] }}"}
    properties = {"k": {"type": "string", "airbyte_secret": True}}
    shop.streams = [orders(partition_router=router)]
    shop.top = {"spec": {"type": "Spec", "connection_specification": {"properties": properties}}}
    Path("c.json").write_text('{"k": "s3cr3t-Zq81"}')
    for _ in range(2):
        shop.load("--config", "c.json")
    assert b"s3cr3t" not in Path("shop.duckdb").read_bytes()
    ((state,),) = shop.ask("SELECT state FROM _airbyte_cdk_ext.streams")
    assert (len(json.loads(state)["states"]), shop.server.calls[-1].query["since"]) == (
        1,
        moment(5),
    )


def test_a_refresh_token_that_was_replaced_goes_into_the_config(shop):
    login = {
        "type": "OAuthAuthenticator",
        "token_refresh_endpoint": "https://api.test/token",
        "client_id": "app",
        "client_secret": "s",
        "refresh_token_updater": {"refresh_token_config_path": ["refresh"]},
    }
    shop.streams = [orders()]
    shop.streams[0]["retriever"]["requester"]["authenticator"] = login
    token = {"access_token": "granted", "expires_in": 3600, "refresh_token": "second"}
    shop.before_answer = lambda call: token if call.path == "/token" else None
    Path("c.json").write_text('{"refresh": "first"}')
    shop.load("--config", "c.json")
    assert json.loads(Path("c.json").read_text())["refresh"] == "second"


def test_a_full_disk_fails_the_stream_and_leaves_the_last_checkpoint(shop):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    shop.streams = [orders()]
    shop.load()
    shop.edit(9, text=os.urandom(500_000).hex())
    status, said = run(shop, limit_files)
    assert (status, "Check that the disk has room" in said) == (1, True)
    assert shop.ask("SELECT count(*) FROM orders") == [(6,)]
    assert shop.load().endswith("orders 1 0 0 7")


def test_without_duckdb_load_names_the_command_that_installs_it(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    outcome = invoke(*shop.command())
    assert (outcome.status, "pip install" in outcome.err) == (1, True)


@pytest.mark.parametrize("seed", range(4))
def test_after_edits_and_kills_one_more_load_makes_the_tables_equal_the_api(shop, seed):
    chance, lock = random.Random(seed), threading.Lock()
    # Windows of time, so that a load has several checkpoints.
    until = {"end_time_option": SINCE | {"field_name": "until"}, "step": "P400D"}
    timing = until | {"cursor_granularity": "PT1S"}
    shop.streams = [orders(timing=timing), lines(timing=timing)] if seed % 2 else shop.streams

    def edit():
        value = chance.choice([1, 2**53 + 1, 2.5, "text", True])
        fields = {
            f"field_{chance.randrange(3)}": value,
            "lines": skus(chance.sample("abcd", chance.randrange(4))),
        }
        with lock:
            shop.edit(chance.randrange(12), **fields, at=time_now())

    shop.before_answer = lambda call: edit() if chance.random() < 0.2 else None
    for _ in range(6):
        edit(), edit()
        delay = chance.uniform(0.05, 0.6)
        run(shop, threading.Timer(delay, lambda: os.kill(os.getpid(), signal.SIGKILL)).start)
    shop.before_answer = lambda call: None
    shop.load()
    shop.assert_whole()
    for name in {name for each in shop.orders.values() for name in each if "field" in name}:
        values = [each[name] for _, each in sorted(shop.orders.items()) if name in each]
        stored = [each.removesuffix(".0") for each in shop.column(name)[1]]
        assert stored == [json.dumps(each).strip('"') for each in values]


def time_now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
