"""`suggest`: a manifest for an API's URL, or for a saved response."""

import gc
import logging
from collections.abc import Iterator, Sequence

from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from ..cdk.secrets import hide
from ..manifest import files
from ..runtime.support import counted
from ..suggest.endpoint import Endpoint
from ..suggest.exchange import CannotSuggest, Request, decoder_for
from ..suggest.source import Source
from ..suggest.suggestion import Options, Suggestion, suggestion_for
from . import saved_response
from .curl_options import request_of
from .suggest_files import Targets
from .terminal import ProgressLine, say


def run(
    source: str,
    url: str | None,
    decoder: str | None,
    headers: Sequence[str],
    user: str | None,
    data: str | None,
    most_pages: int,
    cursor: str | None,
    cursor_parameter: str | None,
    config: str | None,
    output: str | None,
) -> int:
    # The CDK logs to standard output, which is for the manifest.
    logging.getLogger().handlers = [logging.NullHandler()]
    # Records hold no cycles, and looking for some would cost more the larger the response.
    gc.disable()
    path = None if source.lower().startswith(("http://", "https://")) else source
    try:
        request = request_of(url if path else source, headers, user, data)
        endpoint = Endpoint.of(request)
        hide(endpoint.credentials.to_mask())
        targets = Targets.checked(output, config, path)
        suggestion = _suggestion(
            path, request, endpoint, decoder, Options(most_pages, cursor, cursor_parameter)
        )
        targets.write(suggestion.text, endpoint.credentials)
    except files.FileError as error:
        say(error.as_finding())
        return 1
    except (CannotSuggest, AirbyteTracedException) as error:
        say(f"error: {getattr(error, 'message', error)}")
        return 1
    finally:
        gc.enable()
    say(
        "\n".join(
            (*_report(suggestion), *targets.report(len(suggestion.streams), endpoint.credentials))
        )
    )
    return 0


def _suggestion(
    path: str | None, request: Request, endpoint: Endpoint, decoder: str | None, options: Options
) -> Suggestion:
    """`path` is that of a saved response."""
    if decoder in ("CustomDecoder", "JsonItemsDecoder"):
        raise files.FileError("--decoder", f"{decoder} needs more than its name. Use another.")
    try:
        if path is None:
            with ProgressLine() as progress:
                return suggestion_for(
                    Source.by_calling(request, endpoint, decoder, progress.show), options
                )
        response = saved_response.load(path)
        definition = decoder_for(decoder, response, path)
        response = saved_response.for_decoder(response, path, definition)
        return suggestion_for(Source.saved(request, endpoint, response, definition), options)
    except RecursionError:
        cause = "The records are nested too deeply to describe."
    except CannotSuggest as error:
        cause = str(error)
    raise files.FileError(files.name_of(path), cause) if path else CannotSuggest(cause)


def _report(suggestion: Suggestion) -> Iterator[str]:
    width = max(len(name) for name in ("Stream", *(each.name for each in suggestion.streams)))
    yield f"{'Stream':{width}}  Records  Primary key"
    for stream in suggestion.streams:
        key = ", ".join(stream.primary_key.value) or "none"
        yield f"{stream.name:{width}}  {stream.record_count:7}  {key}"
    ends = {True: "That is all.", False: "The API has more.", None: "The API may have more."}
    yield f"\nSaw {counted(suggestion.page_count, 'page')}. {ends[suggestion.are_all_pages_seen]}"
    for title, lines in ("Notes:", suggestion.notes), ("Left to do:", suggestion.to_do):
        if lines:
            yield from ("", title, *(f"- {line}" for line in lines))
