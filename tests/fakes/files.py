from http.server import BaseHTTPRequestHandler

from tests.fakes.server import FakeServer


class FileServer(FakeServer):
    """Serves the bytes in `files` by path, and redirects the paths in `moved`."""

    def __init__(self, files, moved=()):
        super().__init__()
        self.files, self.moved = files, dict(moved)

    def __enter__(self):
        super().__enter__()._server.RequestHandlerClass = _Handler
        return self


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fake = self.server.fake
        self.send_response(302 if self.path in fake.moved else 200 if self.path in fake.files else 404)
        if self.path in fake.moved:
            self.send_header("Location", fake.moved[self.path])
        self.end_headers()
        self.wfile.write(fake.files.get(self.path, b""))

    def log_message(self, *arguments):
        pass
