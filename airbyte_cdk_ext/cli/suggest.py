"""`suggest`: a manifest for a saved response."""

import gc
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from ..manifest import files
from ..runtime.support import counted
from ..suggest.exchange import Response, Unreadable, decode
from ..suggest.manifest import NothingToRead, Suggestion, suggest
from ..suggest.sample import Sample, decoder_for
from . import saved_response
from .terminal import say


def run(response: str, url: str | None, decoder: str | None, output: str | None) -> int:
    # The CDK logs to standard output, which is for the manifest.
    logging.getLogger().handlers = [logging.NullHandler()]
    # Records hold no cycles, and looking for some would cost more the larger the response.
    gc.disable()
    try:
        suggestion = _suggestion(response, url, decoder)
        _write(suggestion.text, output, response)
    except files.FileError as error:
        say(error.as_finding())
        return 1
    except AirbyteTracedException as error:
        say(f"error: {error.message}")
        return 1
    finally:
        gc.enable()
    say("\n".join(_report(suggestion, output)))
    return 0


def _suggestion(path: str, url: str | None, decoder: str | None) -> Suggestion:
    if url is not None and not url.lower().startswith(("http://", "https://")):
        raise files.FileError("--url", "The URL must start with https:// or http://.")
    if decoder in ("CustomDecoder", "JsonItemsDecoder"):
        raise files.FileError("--decoder", f"{decoder} needs more than its name. Use another.")
    name, definition = files.name_of(path), decoder_for(path, decoder)
    sample = Sample(
        saved_response.for_decoder(saved_response.load(path), path, definition).body, definition
    ).with_its_delimiter()
    try:
        return suggest(sample, decode(Response(200, {}, sample.body), sample.decoder, "file"), url)
    except NothingToRead as error:
        raise files.FileError(name, f"The response has nothing to read. {error}") from None
    except Unreadable as error:
        raise files.FileError(name, str(error)) from None
    except RecursionError:
        raise files.FileError(name, "The records are nested too deeply to describe.") from None


def _write(text: str, output: str | None, response: str) -> None:
    if output is None:
        sys.stdout.buffer.write(text.encode())
        return
    path = Path(output)
    try:
        if path.is_file() and Path(response).exists() and path.samefile(response):
            raise files.FileError(output, "This is the response. Choose another --output.")
        path.write_bytes(text.encode())
    except OSError as error:
        raise files.FileError(output, f"The file cannot be written: {error.strerror}.") from None


def _report(suggestion: Suggestion, output: str | None) -> Iterator[str]:
    width = max(len(name) for name in ("Stream", *(each.name for each in suggestion.streams)))
    yield f"{'Stream':{width}}  Records  Primary key"
    for stream in suggestion.streams:
        key = ", ".join(stream.primary_key) or "none"
        yield f"{stream.name:{width}}  {stream.record_count:7}  {key}"
    for title, lines in ("Notes:", suggestion.notes), ("Left to do:", suggestion.to_do):
        yield from ("", title, *(f"- {line}" for line in lines)) if lines else ()
    if output:
        yield f"\nWrote {counted(len(suggestion.streams), 'stream')} to {output}."
