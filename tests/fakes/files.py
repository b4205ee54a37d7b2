"""A web server that has some files."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FileServer:
    """Serves `files` by path on a loopback port while in a `with` block, and redirects the paths in `moved`."""

    def __init__(self, files, moved=()):
        self.files, self.moved = files, dict(moved)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()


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
