"""A real server on this machine, and whole syncs against it, for what involves threads."""

import copy
import json
import logging
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from airbyte_cdk import models

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk.mocked_sync import Reply, catalog_of, collecting_warnings
from airbyte_cdk_ext.cdk.offline import as_bytes

# What a server's function returns to close the connection with no response.
HANG_UP = object()


@dataclass
class Call:
    path: str
    query: dict
    body: object
    headers: dict
    method: str


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.url = answer, f"http://127.0.0.1:{self.server_port}"
        self.calls, self.lock, self.at_once, self.most_at_once = [], threading.Lock(), 0, 0

    def paths(self):
        return [call.path for call in self.calls]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_form = "urlencoded" in self.headers.get("Content-Type", "")
        body = dict(parse_qsl(sent.decode())) if is_form else json.loads(sent or "null")
        call = Call(url.path, dict(parse_qsl(url.query)), body, self.headers, self.command)
        with server.lock:
            server.calls.append(call)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        reply = server.answer(call)
        with server.lock:
            server.at_once -= 1
        if reply is HANG_UP:
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = as_bytes(reply.body)
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):  # A client may leave without reading the body.
            self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def running(answer):
    with Server(answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@dataclass
class Sync:
    records: dict = field(default_factory=dict)
    states: dict = field(default_factory=dict)
    errors: dict = field(default_factory=dict)
    warnings: list = field(default_factory=list, compare=False)


def messages_of(whole, server, names=None, states=None, config=None, **arguments):
    """Of the named streams, by default all."""
    whole = json.loads(json.dumps(whole).replace("https://api.test", server.url))
    names = names or [stream["name"] for stream in whole["streams"]]
    catalog = models.ConfiguredAirbyteCatalog([catalog_of(name).streams[0] for name in names])
    state = [
        models.AirbyteStateMessage(
            type=models.AirbyteStateType.STREAM,
            stream=models.AirbyteStreamState(
                models.StreamDescriptor(name), models.AirbyteStateBlob(copy.deepcopy(each))
            ),
        )
        for name, each in (states or {}).items()
    ]
    config = config or {}
    source = ext.ConcurrentDeclarativeSource(
        catalog, config, state, source_config=whole, **arguments
    )
    return source.read(logging.getLogger("airbyte"), config, catalog, state)


def sync(whole, answer, **arguments):
    """What the streams gave, and the server."""
    got = Sync()
    with running(answer) as server, collecting_warnings(got.warnings):
        try:
            for message in messages_of(whole, server, **arguments):
                note(message, got)
        except Exception:
            if not got.errors:
                raise
    return got, server


def note(message, got):
    if message.record:
        got.records.setdefault(message.record.stream, []).append(message.record.data)
    elif message.state:
        state = message.state.stream
        got.states[state.stream_descriptor.name] = vars(state.stream_state)
    elif message.log and message.log.level == models.Level.WARN:
        got.warnings.append(message.log.message)
    elif message.trace and (error := message.trace.error):
        got.errors[error.stream_descriptor.name] = error.failure_type.value, error.message


def fetch_threads():
    return [thread for thread in threading.enumerate() if thread.name == "fetch"]


def until(condition):
    """Waits for other threads. The limit only keeps a fault from hanging the tests."""
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
