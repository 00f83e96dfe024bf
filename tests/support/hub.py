"""A tiny embedding model that knows a few subjects, and a server that offers it as Hugging Face would."""

import hashlib
import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from loom.ondevice.catalogue import DEFAULTS, EMBEDDER, JOBS
from tests.support.encoders import write_encoder
from tests.support.loopback import Handler, Loopback

SUBJECTS = ("boiler heating radiator furnace", "bicycle bike cycling saddle", "bread sourdough baking flour")


def write_model(folder, subjects=SUBJECTS):
    words = {word: at for at, subject in enumerate(subjects) for word in subject.split()}
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(["?", *words])}, unk_token="?"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    table = np.vstack([np.zeros(len(subjects)), np.eye(len(subjects))[list(words.values())]]).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "subjects",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["batch", "tokens", len(subjects)])],
        [numpy_helper.from_array(table, "table")],
    )
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    (folder / "onnx" / "model.onnx").write_bytes(model.SerializeToString())
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def hub(cleared_environment, tmp_path, monkeypatch):
    """The hub that Loom's settings point at, with a tiny model under each default name."""
    server = Hub(DEFAULTS[EMBEDDER].name, write_model(tmp_path / "hub" / EMBEDDER))
    server.others = {DEFAULTS[job].name: write_encoder(tmp_path / "hub" / job, job) for job in JOBS[1:]}
    monkeypatch.setenv("LOOM_HUGGINGFACE_URL", server.url)
    yield server
    server.close()


class Hub:
    def __init__(self, name, folder):
        self.name, self.folder, self.requests = name, folder, []
        self.credentials, self.agents = set(), set()
        self.others = {}  # the folders of more models, by name
        self.status = None  # of every reply about a file, if it is set
        self.sends = lambda path, data: data  # a test may hold a download up, cut it short or change it
        self._server = Loopback(_Handler, self, quiet=True)
        self.url = self._server.url

    def close(self):
        self._server.close()


class _Handler(Handler):
    def do_HEAD(self):
        hub = self.server.fake
        hub.requests.append(self.path)
        hub.credentials.update(self.headers.get_all("Authorization", ()))
        hub.agents.add(self.headers["User-Agent"])
        name, _, rest = self.path[1:].partition("/resolve/")
        folder = {hub.name: hub.folder, **hub.others}.get(name)
        file = folder and folder / rest.partition("/")[2]
        data = file.read_bytes() if file and file.is_file() else b""
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.send_response(hub.status or (206 if start else 200 if data else 404))
        if not data:
            self.send_header("X-Error-Code", "EntryNotFound" if folder else "RepoNotFound")
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("X-Repo-Commit", "1" * 40)
        is_large = self.path.endswith((".safetensors", ".onnx", ".bin"))
        tag = hashlib.sha256(data) if is_large else hashlib.sha1(b"blob %d\0%b" % (len(data), data))
        self.send_header("ETag", tag.hexdigest())
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        return data[start:]

    def do_GET(self):
        hub = self.server.fake
        if not self.path.startswith(f"/api/models/{hub.name}/"):
            return self.wfile.write(hub.sends(self.path, self.do_HEAD()))
        hub.credentials.update(self.headers.get_all("Authorization", ()))
        files = {file.name: file.read_bytes() for file in hub.folder.iterdir() if file.is_file()}
        if "/tree/" in self.path:
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in files.items()
            ]
        else:
            listing = {"id": hub.name, "sha": "1" * 40, "siblings": [{"rfilename": name} for name in files]}
        self.send_response(200)
        self.send_header("Content-Length", str(len(body := json.dumps(listing).encode())))
        self.end_headers()
        return self.wfile.write(body)
