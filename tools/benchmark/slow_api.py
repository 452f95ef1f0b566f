"""An API of orders on loopback, which takes 50 ms for each response. It prints its URL."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

LISTS = ("lines", "payments", "refunds")
_LATENCY, _PAGE_SIZE, _EMBEDDED = 0.05, 100, 5
_requests: list[str] = []


def _lines(order: int) -> list[Any]:
    return [{"id": f"{order}-{n}", "cents": n} for n in range(3 if order % 5 else 12)]


def _order(job: str, number: int) -> Any:
    if job == "fetch":
        lines = _lines(number)
        return {
            "id": number,
            "lines": {"data": lines[:_EMBEDDED], "has_more": lines[_EMBEDDED:] != []},
        }
    lists = {name: [{"id": f"{number}-{n}"} for n in range(number % 3)] for name in LISTS}
    return {"id": number, "note": "x" * 2000 if job == "large" else "", **lists}


def _answer(path: str, query: dict[str, str]) -> Any:
    if path == "requests":
        count = len(_requests)
        _requests.clear()
        return count
    _requests.append(path)
    time.sleep(_LATENCY)
    if path == "lines":
        return {"data": _lines(int(query["order"]))}
    page = int(query.get("page", 0))
    orders = [_order(path, n) for n in range(page * _PAGE_SIZE, (page + 1) * _PAGE_SIZE)]
    return {"data": orders, "next": (page + 1) % int(query["pages"])}


class _Handler(BaseHTTPRequestHandler):
    # Connections are kept and a response goes in one piece, as with a real server.
    protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        body = json.dumps(_answer(url.path[1:], dict(parse_qsl(url.query)))).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Quiet."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


if __name__ == "__main__":
    with _Server(("127.0.0.1", 0), _Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
