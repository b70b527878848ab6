"""A real HTTP server on loopback that serves whatever a test puts in it, faults included."""

import mimetypes
import threading
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str = "text/html; charset=utf-8"


def page(title, text="", links=()):
    """`links` are hrefs, or (href, label) pairs."""
    pairs = [(link, link) if isinstance(link, str) else link for link in links]
    anchors = "".join(f'<li><a href="{escape(href)}">{escape(label)}</a></li>' for href, label in pairs)
    return f"<!doctype html><title>{escape(title)}</title><h1>{escape(title)}</h1><p>{text}</p><ul>{anchors}</ul>"


def redirect(location, status=301, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def write_mirror(folder, pages, host="site.test"):
    for path, markup in pages.items():
        file = folder / host / (path + "index.html" if path.endswith("/") else path).lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(markup.encode() if isinstance(markup, str) else markup)
    return folder


class Site:
    """`pages` maps a path to markup, a status, a Reply, or a function of the request that gives one.

    A function that returns None has written to the socket itself. `*` answers any other path.
    """

    def __init__(self, host="127.0.0.1", tls=None):
        self.pages = {}
        self.folder = None
        self.requests = []
        self.closed = threading.Event()
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self._server.server_port
        self.host = f"{host}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def asked(self):
        """The paths asked for since the last call, without robots.txt."""
        requests, self.requests = self.requests, []
        return sorted(path for path, _ in requests if path != "/robots.txt")

    def answer(self, request):
        self.requests.append((request.path, request.headers))
        fallback = 404 if request.path == "/robots.txt" else self.pages.get("*", 404)
        found = self.pages.get(request.path) or self._file(request.path) or fallback
        found = found(request) if callable(found) else found
        return (
            Reply(status=found) if isinstance(found, int) else Reply(found) if isinstance(found, str | bytes) else found
        )

    def _file(self, path):
        if self.folder:
            file = Path(self.folder, unquote(path.partition("?")[0]).lstrip("/"))
            file = file / "index.html" if path.endswith("/") else file
            if file.is_file():
                return Reply(file.read_bytes(), type=mimetypes.guess_type(file)[0])
        return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        """A crawler that hangs up on a fault is what the tests want."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.site.answer(self)
        if reply is None:
            self.close_connection = True
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": reply.type, "Content-Length": len(body), **reply.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
