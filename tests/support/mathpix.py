"""Mathpix on loopback, as its documentation describes it."""

import email
import json
from urllib.parse import urlsplit

from tests.support.loopback import Handler, Loopback
from tests.support.samples import picture, saved

APP_ID, APP_KEY = "loom-tests", "dummy-mathpix-key"
STATES = ("received", "split", "completed")


def error(id, status=200, **more):
    return status, {"error": id, "error_info": {"id": id, "message": id, **more}}


class FakeMathpix:
    def __init__(self, monkeypatch):
        self.uploads, self.downloads, self.jobs = [], [], {}
        self.failures = []  # what the next uploads get
        self.states = STATES
        self.text = "The area is <m>\\pi r^2</m>."
        self._server = Loopback(_Handler, self)
        self.url = self._server.url
        for name, value in {"URL": self.url, "APP_ID": APP_ID, "APP_KEY": APP_KEY}.items():
            monkeypatch.setenv(f"LOOM_MATHPIX_{name}", value)
        monkeypatch.setattr("loom.convert.mathpix.FIRST_PAUSE_SECONDS", 0.01)

    def close(self):
        self._server.close()

    def upload(self, path, data, options):
        self.uploads.append((path, data, options))
        if self.failures:
            return self.failures.pop(0)
        left, right = options.get("math_inline_delimiters", ["\\(", "\\)"])
        text = self.text.replace("<m>", left).replace("</m>", right)
        if path == "/v3/text":
            return error("image_max_size") if len(data) * 4 / 3 > 2_000_000 else (200, {"text": text, "confidence": 1})
        id = f"job-{len(self.uploads)}"
        self.jobs[id] = {"text": text, "polls": 0, "is_ready": False}
        return 200, {"pdf_id": id}

    def job(self, name):
        if not (job := self.jobs.get(name.removesuffix(".mmd"))):
            return error("pdf_unknown_id")
        if name.endswith(".mmd"):
            was_ready, job["is_ready"] = job["is_ready"], True
            return (200, job["text"].encode()) if was_ready else (404, b"")
        job["polls"] += 1
        return 200, {"status": self.states[min(job["polls"], len(self.states)) - 1]}


class _Handler(Handler):
    def do_GET(self):
        fake, address = self.server.fake, urlsplit(self.path)
        if address.path.startswith("/cropped/"):
            fake.downloads.append((self.path, self.headers["app_key"]))
            return self._reply(*((200, saved(picture(address.query), "JPEG")) if address.query else (404, b"")))
        return self._signed(lambda: fake.job(address.path.removeprefix("/v3/pdf/")))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        parts = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        self._signed(lambda: self.server.fake.upload(self.path, parts["file"], json.loads(parts["options_json"])))

    def _signed(self, respond):
        is_known = (self.headers["app_id"], self.headers["app_key"]) == (APP_ID, APP_KEY)
        self._reply(*(respond() if is_known else error("http_unauthorized", 401)))

    def _reply(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
