"""The command line. Each command imports its module when it runs, so that --help is instant."""

import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NoReturn

import click

_BROKEN_PIPE, _INTERRUPTED = 141, 130

_config = click.option("--config", metavar="FILE", help="JSON config for templates to read.")
_required_config = click.option("--config", metavar="FILE", required=True, help="JSON config.")
_optional_config = click.option(
    "--config", metavar="FILE", help="JSON config, if the spec requires any."
)
_streams = click.option(
    "--stream", "streams", metavar="NAME", multiple=True, help="Repeatable. Default: all."
)
_manifest = click.option(
    "--manifest-path",
    metavar="FILE",
    envvar="AIRBYTE_CDK_EXT_MANIFEST",
    show_envvar=True,
    help="The YAML manifest.",
)
_components = click.option(
    "--components-path",
    metavar="FILE",
    help="Python file of custom components. Needs AIRBYTE_ENABLE_UNSAFE_CODE=true.",
)


def _protocol_options(command: Callable[..., None]) -> Callable[..., None]:
    debug = click.option("--debug", is_flag=True, help="Log requests, and show tracebacks.")
    return _manifest(_components(debug(command)))


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="airbyte-cdk-ext")
def main() -> None:
    """Write, try, check, run and bundle Airbyte manifests on fast, lossless extractors."""


@main.command()
@_protocol_options
def spec(**options: Any) -> None:
    """Print the connector's specification."""
    _run("protocol", "spec", **options)


@main.command()
@_required_config
@_protocol_options
def check(**options: Any) -> None:
    """Test that the config can reach the API."""
    _run("protocol", "check", **options)


@main.command()
@_required_config
@_protocol_options
def discover(**options: Any) -> None:
    """Print the catalog of streams."""
    _run("protocol", "discover", **options)


@main.command()
@_optional_config
@_streams
@click.option("--catalog", metavar="FILE", help="JSON catalog, in place of --stream.")
@click.option("--state", metavar="FILE", help="JSON state, or the output of an earlier read.")
@_protocol_options
def read(**options: Any) -> None:
    """Sync streams, as Airbyte protocol messages."""
    if options["streams"] and options["catalog"]:
        raise click.UsageError("Give --stream or --catalog, not both.")
    _run("protocol", "read", **options)


@main.command()
@_manifest
@click.option("--to", metavar="FILE", required=True, help="The DuckDB file. It is made if missing.")
@_optional_config
@_streams
@click.option("--full-refresh", is_flag=True, help="Forget the state, and replace the tables.")
@_components
def load(**options: Any) -> None:
    """Sync streams into tables of a DuckDB file.

    Run it again, and it resumes from the state that it keeps in the file. It exits 0 when every
    table holds what the API holds.
    """
    if find_spec("duckdb") is None:
        raise click.ClickException(
            'load needs DuckDB, the extra airbyte-cdk-ext[duckdb]. Run: pip install "duckdb>=1.4.1"'
            ', or in a clone: pip install ".[duckdb]"'
        )
    _run("load", **options)


@main.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-H", "--header", "headers", metavar="TEXT", multiple=True, help='"Name: value". Repeatable.'
)
@click.option("-u", "--user", metavar="NAME:PASSWORD", help="Or a client's id and secret.")
@click.option("--token-url", metavar="URL", help="For OAuth 2 client credentials, with --user.")
@click.option("--scope", metavar="TEXT", help="The OAuth 2 scopes to ask for.")
@click.option(
    "--only", metavar="GLOB", multiple=True, help="A document's paths to take. Repeatable."
)
@click.option("--key", metavar="FIELD", multiple=True, help="The primary key. Repeatable.")
@click.option("-d", "--data", metavar="JSON", help="The body of a POST, or @FILE.")
@click.option(
    "--pages",
    "most_pages",
    metavar="N",
    type=click.IntRange(min=1),
    default=20,
    help="The most pages to learn from. Default: 20.",
)
@click.option("--cursor", metavar="FIELD", help="Make the streams incremental on this field.")
@click.option(
    "--cursor-parameter", metavar="NAME", help="The query parameter that takes the cursor's value."
)
@click.option("--config", metavar="FILE", help="For the secrets. Its other keys are kept.")
@click.option(
    "--output", metavar="FILE", help="The manifest to write or add to. Default: standard output."
)
@click.option("--replace", is_flag=True, help="Overwrite --output, and do not add to it.")
@click.option("--url", metavar="URL", help="Where a saved response came from, or a document's API.")
@click.option(
    "--decoder", metavar="TYPE", help="Such as XmlDecoder. Default: by Content-Type or extension."
)
def suggest(**options: Any) -> None:
    """Write a manifest for an API, with a stream for each list in its responses.

    Each SOURCE is a URL or NAME=URL, which is called to find and test the paging. A URL such as
    /orders/{id}/payments is called for each order. Or SOURCE is an OpenAPI document. Or it is a
    saved response (- for standard input), and then no request is made. The streams and what is left
    to do go to standard error.
    """
    if options["cursor_parameter"] and not options["cursor"]:
        raise click.UsageError("--cursor-parameter needs --cursor.")
    if options["sources"][1:] and (options["url"] or options["only"]):
        raise click.UsageError("--url and --only are for one saved response or document.")
    _run("suggest", **options)


@main.command()
@click.argument("manifests", metavar="MANIFEST...", nargs=-1, required=True)
@_config
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def validate(**options: Any) -> None:
    """Report a manifest's mistakes, each with its place.

    Makes no request and runs none of your code. Exits 0 when valid, and 1 when not.
    """
    _run("validate", **options)


@main.command("try")
@click.argument("manifest")
@click.argument("response")
@click.option("--stream", metavar="NAME", help="Needed when there are several.")
@click.option("--steps", is_flag=True, help="Also filter, transform and normalise the records.")
@click.option("--schema", is_flag=True, help="Print the records' JSON schema, in place of them.")
@click.option("--decoder", metavar="TYPE", help="For a bare extractor, such as XmlDecoder.")
@_config
@_components
def try_response(**options: Any) -> None:
    """Run a stream's extractor on a saved response.

    MANIFEST may hold just an extractor. RESPONSE is a file, or - for standard input. Records go to
    standard output, and a trace of how they were found to standard error. Makes no request.
    """
    _run("try_response", **options)


@main.command()
@click.argument("manifest")
@click.option("--output", metavar="DIR", required=True, help="Folder for the two files.")
@click.option("--components-path", metavar="FILE", help="Your own components.py, to carry along.")
def bundle(**options: Any) -> None:
    """Make a manifest run on a CDK that lacks this package.

    Writes manifest.yaml and components.py, for a manifest-only connector or a self-managed
    Connector Builder. Runs none of your code, and writes nothing if the manifest has errors.
    """
    _run("bundle", **options)


@main.command()
def schema() -> None:
    """Print the JSON schema of a manifest, for your editor."""
    _run("schema")


def _run(module: str, *arguments: Any, **options: Any) -> NoReturn:
    # `os._exit` ends the process at once. A normal exit would wait for a sync's threads, and flush
    # again.
    try:
        status = _imported(module).run(*arguments, **options)
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(_BROKEN_PIPE)
    except KeyboardInterrupt:
        os._exit(_INTERRUPTED)
    if module == "load":
        os._exit(status)  # After an error in reading, the CDK's threads wait for ever.
    sys.exit(status)


def _imported(module: str) -> ModuleType:
    """The command's module.

    Importing the CDK makes many objects that live as long as the process. The garbage collector
    is kept away from those objects, since visiting them would take a quarter of a short command.
    """
    name = f"{__name__}.{module}"
    if name not in sys.modules:
        gc.disable()
        import_module(name)
        gc.freeze()
        gc.enable()
    return sys.modules[name]
