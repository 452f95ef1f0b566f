"""Running the command line: in this process where that is faithful, else as a user would."""

import logging
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from unittest.mock import patch

from click.testing import CliRunner

from airbyte_cdk_ext.cli import main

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


def spawn(*arguments):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120
    )
    assert "Traceback" not in done.stdout + done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)
