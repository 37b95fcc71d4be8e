"""A threaded HTTP/1.1 server on loopback that stops at once."""

import logging
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from demo.web.messages import Request, Response, notice_page

HOST = "127.0.0.1"
MAX_BODY_BYTES = 32 * 1024 * 1024

# Returning None closes the connection without a reply.
Application = Callable[[Request], Response | None]

_log = logging.getLogger(__name__)


class Listener(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128
    # On Windows this option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, port: int, application: Application, tls: ssl.SSLContext | None) -> None:
        super().__init__((HOST, port), _Handler)
        self.application = application
        self.scheme = "https" if tls else "http"
        self.port = self.server_address[1]
        self._tls = tls
        self._clients: set[socket.socket] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, name="demo-instance", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        # A connection wakes the accepting thread, which `serve_forever` would have to poll for.
        with suppress(OSError):
            socket.create_connection((HOST, self.port)).close()
        self._thread.join()
        self.server_close()
        for client in self._clients.copy():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()

    def get_request(self) -> tuple[socket.socket, Any]:
        client, address = super().get_request()
        if self._tls:
            # The handshake then happens on the client's own thread.
            client = self._tls.wrap_socket(client, server_side=True, do_handshake_on_connect=False)
        self._clients.add(client)
        return client, address

    def close_request(self, request: Any) -> None:
        self._clients.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):
            _log.exception("The demo instance dropped a connection")


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal():
            self._refuse(411, "Length Required")
        elif int(length) > MAX_BODY_BYTES:
            self._refuse(413, "Request Entity Too Large")
        elif response := self.server.application(self._request(int(length))):
            self._send(response)
        else:
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _request(self, length: int) -> Request:
        path, _, query = self.path.partition("?")
        return Request(
            method=self.command,
            base_url=f"{self.server.scheme}://{self.headers.get('Host', '')}",
            target=self.path,
            path=path,
            params=dict(parse_qsl(query, keep_blank_values=True)),
            headers={name.lower(): value for name, value in self.headers.items()},
            body=self.rfile.read(length),
        )

    def _refuse(self, status: int, title: str) -> None:
        response = notice_page(status, title)
        response.headers["Connection"] = "close"
        self._send(response)

    def _send(self, response: Response) -> None:
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    def version_string(self) -> str:
        return "Deskhand demo"

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent: request lines hold search words and tokens."""
