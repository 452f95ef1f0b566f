"""The examples in the README and the docs."""

import json
import os
import pty
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlencode

import pytest

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.testing import read_stream
from examples import api
from unit_tests import loopback
from unit_tests.commands import invoke, run_forked
from unit_tests.helpers import (
    ROOT,
    at,
    load_yaml,
    manifest,
    on_the_newest_cdk,
    paged,
    read,
    retriever,
    simple,
    stream,
)

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# What feeds our command, its arguments, and where its output goes.
STEP = re.compile(r"(?:(.*) \| )?airbyte-cdk-ext (.*?)( [|>] .*)?|.*")
# Diagrams, and commands that install.
NOT_RUN = {"text", "diff", "sh", "dockerfile"}


class Block(NamedTuple):
    place: str
    language: str
    text: str


def blocks_in(page):
    text = page.read_text("utf-8")
    for match in FENCED.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{page.name}:{line}", *match.groups())


BLOCKS = [block for page in PAGES for block in blocks_in(page)]
RETRIEVERS = [block for block in BLOCKS if block.text.startswith("record_selector:")]
QUERIES = [block for block in BLOCKS if block.language == "sql"]
INCREMENTAL = [block for block in BLOCKS if block.text.startswith("incremental_sync:")]
RECIPES = [
    BLOCKS[number - 1 : number + 2]
    for number, block in enumerate(BLOCKS)
    if block.language == "yaml" and block not in RETRIEVERS + INCREMENTAL
]
# Their first block has several responses, each under a comment that gives its request.
CONVERSATIONS = [recipe for recipe in RECIPES if recipe[0].language == "jsonc"]
PROGRAMS = [block for block in BLOCKS if block.language == "python"]
TRANSCRIPTS = [block for block in BLOCKS if block.language == "console"]


pytestmark = on_the_newest_cdk


def each(blocks):
    return pytest.mark.parametrize("block", blocks, ids=lambda block: block.place)


def test_no_example_goes_unrun():
    run = {*RETRIEVERS, *INCREMENTAL, *PROGRAMS, *QUERIES, *TRANSCRIPTS, *chain(*RECIPES)}
    assert [b.place for b in BLOCKS if b not in run and b.language not in NOT_RUN] == []


@pytest.mark.parametrize(
    "recipe", [r for r in RECIPES if r not in CONVERSATIONS], ids=lambda recipe: recipe[1].place
)
def test_a_recipe_is_valid_and_gives_its_records_without_a_warning(recipe, folder):
    response, extractor, records = (block.text for block in recipe)
    on_the_retriever = re.match(r"(?:# On the retriever: (.*))?", extractor)[1] or "{}"
    whole = simple(load_yaml(extractor), **load_yaml(on_the_retriever))
    got = read(whole, [response])
    assert ([*map(json.dumps, got.records)], got.warnings) == (records.splitlines(), [])
    (folder / "m.yaml").write_text(json.dumps(whole))
    assert invoke("validate", "--strict", "m.yaml").status == 0


def exchanges_in(block):
    """Each request, the comment lines with headers that follow it, and the body."""
    return re.findall(
        r"^// (?:GET|POST) (.*)\n((?:// .*\n)*)((?:[^/].*\n)+)", block.text, re.MULTILINE
    )


def manifest_around(fields, path):
    """The fields are an extractor's, a retriever's or a manifest's."""
    if "streams" in fields:
        return manifest(**fields, check={"type": "CheckStream", "stream_names": ["orders"]})
    return (
        simple(fields, path=path)
        if "type" in fields
        else manifest(stream(retriever(at()) | fields))
    )


@pytest.mark.parametrize("recipe", CONVERSATIONS, ids=lambda recipe: recipe[1].place)
def test_a_recipe_makes_just_its_requests_and_gives_its_records(recipe, folder):
    exchanges = exchanges_in(recipe[0])
    requests = [request for request, _, _ in exchanges]
    whole = manifest_around(load_yaml(recipe[1].text), requests[0])

    def answer(call):
        host = f"http://{call.headers['Host']}"
        _, headers, body = (each.replace("https://api.test", host) for each in exchanges.pop(0))
        is_known = all(call.headers[k] == v for k, v in re.findall(r"// (\w+): (.*)", headers))
        sent = dict(re.findall(r"// Response header (\w+): (.*)", headers))
        return Reply(body, sent, 200 if is_known else 401)

    config = dict.fromkeys(("token", "client_id", "client_secret", "refresh_token"), "the-token")
    got, server = loopback.sync(whole, answer, config=config)
    records = [json.dumps(r) for s in whole["streams"] for r in got.records[s["name"]]]
    assert (records, got.warnings, got.errors) == (recipe[2].text.splitlines(), [], {})
    assert [f"{c.path}?{unquote(urlencode(c.query))}".rstrip("?") for c in server.calls] == requests
    (folder / "m.yaml").write_text(json.dumps(whole))
    assert invoke("validate", "--strict", "m.yaml").status == 0


@each(RETRIEVERS)
def test_a_retriever_reads_all_the_lines_of_ten_orders(block):
    source = versions.StockSource if "class_name" in block.text else ext.ConcurrentDeclarativeSource
    orders = [{"lines": [{"id": 3 * order + n} for n in range(3)]} for order in range(10)]
    whole = manifest(stream(retriever(at()) | load_yaml(block.text)))
    got = read(whole, paged(orders, 2, lambda page: {"orders": page}), source)
    assert (got.records, got.warnings) == ([{"id": n} for n in range(30)], [])


@each(INCREMENTAL)
def test_a_childless_parent_leaves_the_state_so_it_is_read_again(block):
    fields = load_yaml(block.text)
    whole = manifest(stream(retriever(at()) | fields.pop("retriever"), **fields))
    orders = [
        {"updated": "2024-02-01", "lines": [{"id": 1}]},
        {"updated": "2024-03-01", "lines": []},
    ]
    first = read(whole, [{"orders": orders}])
    assert (first.state, first.warnings) == ({"order_updated": "2024-02-01"}, [])
    resumed = read_stream(whole, "items", [{"orders": orders}], state=first.state)
    assert resumed.requests[0].qs == {"since": ["2024-02-01"]}


@each(QUERIES)
def test_a_query_leaves_out_a_removed_child(block):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            "CREATE TABLE orders (id, updated_at);"
            "INSERT INTO orders VALUES (1, 'new'), (2, 'old');"
            "CREATE TABLE orders_lines (order_id, id, order_updated_at);"
            "INSERT INTO orders_lines VALUES (1, 1, 'old'), (1, 2, 'new'), (2, 1, 'old');"
        )
        assert sorted(database.execute(block.text)) == [(1, 2, "new"), (2, 1, "old")]


@each(PROGRAMS)
def test_a_program_and_its_tests_pass(block, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(compile(block.text, block.place, "exec"), names)
    for name in [name for name in names if name.startswith("test_")]:
        names[name]()


@each(TRANSCRIPTS)
def test_a_transcript_is_what_a_terminal_shows(block, folder, monkeypatch):
    for name, value in {"TERM": "dumb", "COLUMNS": "80", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copytree(ROOT / "examples", folder / "examples")
    with api.running() as server:
        (folder / "examples/config.json").write_text(json.dumps({"base_url": server.url}))
        transcript = block.text.replace(f"http://127.0.0.1:{api.PORT}", server.url).replace(
            "\\\n", ""
        )
        for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            assert on_a_terminal(command) == shown


def on_a_terminal(command):
    """What a command shows. Ours runs in a fork of this process, and the shell does the rest."""
    before, ours, after = STEP.fullmatch(command).groups()
    screen, terminal = pty.openpty()
    if ours is None:
        subprocess.run(command, shell=True, stdout=terminal, stderr=terminal)
    else:
        given = subprocess.run(before or ":", shell=True, capture_output=True).stdout
        Path("given").write_bytes(given)
        with subprocess.Popen(
            f"cat {after}" if after else ":", shell=True, stdin=subprocess.PIPE, stdout=terminal
        ) as rest:
            out = rest.stdin.fileno() if after else terminal
            run_forked(shlex.split(ours), out, terminal, start=read_given_input)
    os.close(terminal)
    output = b""
    # Linux reports the end of a terminal's output as an error.
    with open(screen, "rb", buffering=0) as file, suppress(OSError):
        while part := file.read(4096):
            output += part
    return [line.rstrip() for line in output.decode().splitlines()]


def read_given_input():
    sys.stdin = open("given")  # noqa: SIM115


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = (page.parent / name if name else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", target.lower(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)]
