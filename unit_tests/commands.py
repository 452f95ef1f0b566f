"""Running the command line: in this process where that is faithful, else in another."""

import logging
import os
import subprocess
import sys
import textwrap
import traceback
from dataclasses import dataclass
from importlib import import_module
from tempfile import TemporaryFile
from unittest.mock import patch

from airbyte_cdk.logger import init_logger
from click.testing import CliRunner

from airbyte_cdk_ext.cli import main

# Once here, and not again in each fork.
import_module("airbyte_cdk_ext.cli.protocol")

COMMAND = [sys.executable, "-m", "airbyte_cdk_ext"]
# The extractor's first line is line 13, and its fields start at column 11.
TEMPLATE = """\
version: 6.0.0
check: {{type: CheckStream, stream_names: [items]}}
streams:
  - type: DeclarativeStream
    name: items
    schema_loader: {{type: InlineSchemaLoader, schema: {{type: object}}}}
    retriever:
      type: SimpleRetriever
      requester: {{type: HttpRequester, url: "https://api.test/items"}}
      record_selector:
        type: RecordSelector
        extractor:
{extractor}{retriever}{top}"""


def manifest_text(extractor, retriever="", top=""):
    def block(text, depth):
        return textwrap.indent(textwrap.dedent(text).strip("\n"), " " * depth).rstrip() + "\n"

    return TEMPLATE.format(
        extractor=block(extractor, 10), retriever=block(retriever, 6), top=block(top, 0)
    )


def paging(strategy):
    return f"paginator: {{type: DefaultPaginator, pagination_strategy: {strategy}}}"


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def invoke(*arguments, stdin=None):
    # Click before 8.2 mixes the two streams unless told not to.
    runner = CliRunner()
    runner.mix_stderr = False
    with patch.object(logging.getLogger(), "handlers", []):
        result = runner.invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    return Outcome(result.exit_code, result.stdout, result.stderr)


def spawn(*arguments, command=COMMAND, **options):
    """In a new process, which takes seconds to import the CDK."""
    done = subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert "Traceback" not in done.stdout + done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


def fork(*arguments, may_show_traceback=False):
    """In a copy of this process. The protocol's commands change the logging and the collector."""
    with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        status = run_forked(list(map(str, arguments)), out.fileno(), err.fileno())
        out.seek(0), err.seek(0)
        outcome = Outcome(status, out.read(), err.read())
    assert may_show_traceback or "Traceback" not in outcome.out + outcome.err
    return outcome


def run_forked(arguments, out, err, start=None):
    """The command's exit status. `out` and `err` are file descriptors."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = 70
    try:
        os.dup2(out, 1), os.dup2(err, 2)
        sys.stdout = sys.__stdout__ = open(1, "w", closefd=False)  # noqa: SIM115
        sys.stderr = open(2, "w", 1, closefd=False)  # noqa: SIM115
        init_logger("airbyte")
        if start:
            start()
        main(arguments, "airbyte-cdk-ext")
    except SystemExit as stop:
        status = stop.code
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)
