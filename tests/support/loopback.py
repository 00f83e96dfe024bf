"""The HTTP server under every fake service."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback(ThreadingHTTPServer):
    """It serves on a free port from the moment that it is made. A handler finds its fake as `self.server.fake`."""

    def __init__(self, handler, fake=None, *, quiet=False):
        super().__init__(("127.0.0.1", 0), handler)
        self.fake, self.url = fake, f"http://127.0.0.1:{self.server_port}"
        if quiet:  # for where a killed client is routine
            self.handle_error = lambda *_: None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass
