"""The example API, on loopback. `python -m examples.api` serves it on port 8765."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from examples.endpoints import ROUTES

PORT = 8765
# The paths under /api/ need it.
TOKEN = "example-token"


class Api(ThreadingHTTPServer):
    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.responses: list[Any] = []


class _Handler(BaseHTTPRequestHandler):
    server: Api

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path not in ROUTES:
            self.send_error(404)
            return
        if url.path.startswith("/api/") and self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.send_error(401)
            return
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = ROUTES[url.path](dict(parse_qsl(url.query)) | json.loads(sent or "{}"))
        self.server.responses.append(response)
        body = json.dumps(response).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Quiet, since the demo tells what was asked."""


@contextmanager
def running() -> Iterator[Api]:
    """The API on a free port, until the block ends."""
    with Api() as api:
        threading.Thread(target=api.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield api
        finally:
            api.shutdown()


if __name__ == "__main__":
    with Api(PORT) as server, suppress(KeyboardInterrupt):
        print(f"Serving {server.url}", flush=True)
        server.serve_forever()
