"""The status page at `/`, and Prometheus metrics at `/metrics`.

They are served by other threads, from snapshots that the packet loop takes on request. The page
shows only what any client may ask for: no unlisted games, and no player's address.
"""

import socket
import sys
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from prometheus_client import CONTENT_TYPE_LATEST

from anetpy.errors import InvalidArgument
from anetpy.server.game_server import GameServer
from anetpy.server.status import metrics, page, snapshot

_FRESH_SECONDS = 1.0
_MOST_VISITORS = 32
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class StatusSite(ThreadingTCPServer):
    """Serves from its making until `close`."""

    allow_reuse_address = sys.platform != "win32"  # There, it would take a port that is in use.
    daemon_threads = True

    def __init__(self, server: GameServer, at: str) -> None:
        host, port = _split(at)
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Visit)
        self._seats = threading.Semaphore(_MOST_VISITORS)
        self.documents = {
            "/": _Document("text/html; charset=utf-8", lambda: page.render(server)),
            "/metrics": _Document(CONTENT_TYPE_LATEST, lambda: metrics.render(snapshot.of(server))),
        }
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=[0.2], daemon=True).start()

    def close(self) -> None:
        """Stop serving."""
        self.shutdown()
        self.server_close()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._seats.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        except ConnectionError:
            pass  # The visitor did not wait.
        finally:
            self._seats.release()


class _Document:
    """Made at most once a second, however many ask."""

    def __init__(self, content_type: str, make: Callable[[], bytes]) -> None:
        self.content_type, self._make = content_type, make
        self._lock = threading.Lock()
        self._body, self._stale_at = b"", 0.0

    def body(self) -> bytes:
        with self._lock:
            if time.monotonic() >= self._stale_at:
                self._body, self._stale_at = self._make(), time.monotonic() + _FRESH_SECONDS
            return self._body


class _Visit(BaseHTTPRequestHandler):
    server: StatusSite
    timeout = 10

    def do_GET(self) -> None:
        if (document := self.server.documents.get(self.path.partition("?")[0])) is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            body = document.body()
        except TimeoutError:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, "The packet loop does not answer")
            return
        self.send_response(HTTPStatus.OK)
        described = {"Content-Type": document.content_type, "Content-Length": str(len(body))}
        for name, value in (_HEADERS | described).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A scraper's visits would drown the log."""


def _split(at: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//:{at}" if at.isdigit() else f"//{at.removeprefix('http://')}")
        if parts.port is not None:
            return parts.hostname or "127.0.0.1", parts.port
    except ValueError:
        pass
    raise InvalidArgument(f"the status page is at PORT or HOST:PORT, not {at!r}")
