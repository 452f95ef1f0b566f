"""An API of orders with three lines each, on loopback, with no delay. It prints its URL.

usage: python -m tools.benchmark.shop_api ORDERS
`/edit` changes one order in a hundred, and `/reset` undoes that.
"""

import sys
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import orjson

PAGE_SIZE = 1000
_FIRST_TIME = 1_600_000_000


def _order(number: int, age: int) -> Any:
    lines = [
        {"id": n, "sku": f"sku-{(number + n) % 977}", "quantity": n + age % 3, "price": 2.5 * n}
        for n in range(1, 4)
    ]
    return {
        "id": number,
        "updated_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_FIRST_TIME + age)),
        "status": "paid" if age == number else "refunded",
        "email": f"customer{number % 5003}@shop.example",
        "total": number % 1000 / 4,
        "is_gift": number % 7 == 0,
        "lines": lines,
    }


@cache
def _page(count: int, is_edited: bool, is_resumed: bool, offset: int) -> bytes:
    """Made once, so that the server takes almost no time from the contenders."""
    if is_resumed:
        edited = range(0, count if is_edited else 0, 100)
        numbers, ages = [count - 1, *edited], [count - 1, *(count + n for n in edited)]
        pairs = list(zip(numbers, ages, strict=True))[offset : offset + PAGE_SIZE + 1]
    else:
        pairs = [(n, n) for n in range(offset, min(count, offset + PAGE_SIZE + 1))]
    orders = [_order(*pair) for pair in pairs[:PAGE_SIZE]]
    return orjson.dumps({"data": orders, "next": offset + PAGE_SIZE if pairs[PAGE_SIZE:] else None})


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True
    is_edited = False

    def do_GET(self) -> None:
        url, body = urlsplit(self.path), b"{}"
        query = dict(parse_qsl(url.query))
        if url.path == "/orders":
            is_resumed, offset = query["since"] > "2020", int(query.get("offset", 0))
            body = _page(int(sys.argv[1]), _Handler.is_edited, is_resumed, offset)
        else:
            _Handler.is_edited = url.path == "/edit"
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Quiet."""


if __name__ == "__main__":
    for start in range(0, int(sys.argv[1]), PAGE_SIZE):
        _page(int(sys.argv[1]), False, False, start)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
