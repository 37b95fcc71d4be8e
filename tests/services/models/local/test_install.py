"""Download and conversion, with a tiny model of random weights on a hub on loopback."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file

from services.control import Control, controlled_by
from services.models.errors import ModelError
from services.models.local import install
from services.models.local.hub import fetch
from services.models.local.hub_client import hub
from tests.support.serving import LoopbackServer, QuietHandler

pytestmark = pytest.mark.real_model
REPOSITORY = "desk/tiny"
WIDTH = 64
FIRST_SHARD, LAST_SHARD = (f"model-0000{at}-of-00002.safetensors" for at in (1, 2))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    real = fetch(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        lambda names: install.DESCRIPTION_FILES,
        lambda each: all((each / name).exists() for name in install.DESCRIPTION_FILES),
    )
    for name in install.DESCRIPTION_FILES:
        shutil.copyfile(real / name, folder / name)
    config = json.loads((folder / "config.json").read_text())
    config |= {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1}
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1}
    (folder / "config.json").write_text(json.dumps(config))
    shapes = {"embed_tokens": (config["vocab_size"], WIDTH), "norm": WIDTH}
    shapes |= {f"layers.0.{name}_layernorm": WIDTH for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    random = np.random.default_rng(0).random
    weights = {f"model.{name}.weight": random(shape, np.float32) for name, shape in shapes.items()}
    shards = {name: LAST_SHARD if "embed" in name else FIRST_SHARD for name in weights}
    for shard in (FIRST_SHARD, LAST_SHARD):
        save_file({n: weights[n] for n in weights if shards[n] == shard}, folder / shard)
    (folder / install.SHARD_INDEX).write_text(json.dumps({"weight_map": shards}))
    return folder


class Hub(QuietHandler):
    def do_GET(self):
        folder, name = self.server.folder, self.path.partition("?")[0].rpartition("/")[2]
        if "/api/" in self.path:
            held = folder.iterdir()
            files = [{"type": "file", "path": f.name, "size": 1, "oid": "0"} for f in held]
            data = json.dumps(files).encode()
        else:
            data = (folder / name).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        if self.command == "GET":
            self.server.sent += [] if "/api/" in self.path else [name]
            cut = self.server.cuts_weights and name == LAST_SHARD
            self.wfile.write(data[:1000] if cut else data)

    do_HEAD = do_GET


@pytest.fixture
def server(tiny, tmp_path, monkeypatch):
    with LoopbackServer(Hub) as server:
        server.folder, server.sent, server.cuts_weights = tiny, [], False
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hub.constants, "ENDPOINT", server.url)
        monkeypatch.setattr(hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(
            hub, "list_repo_files", hub.HfApi(server.url, token=False).list_repo_files
        )
        yield server


def test_set_up_recovers_from_interruptions_and_happens_once(server, tmp_path, monkeypatch):
    server.cuts_weights = True
    with monkeypatch.context() as no_backing_off:
        no_backing_off.setattr("time.sleep", lambda seconds: None)
        with pytest.raises(ModelError, match="could not be downloaded"):
            install.installed(REPOSITORY, tmp_path)
    assert install.ready_folder(REPOSITORY, tmp_path) is None
    server.cuts_weights = False
    assert FIRST_SHARD in server.sent
    server.sent.clear()

    def interrupt(progress):
        if progress.label.startswith("Converting") and progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), controlled_by(Control(interrupt)):
        install.installed(REPOSITORY, tmp_path)
    assert install.ready_folder(REPOSITORY, tmp_path) is None
    assert server.sent == [LAST_SHARD]
    server.sent.clear()

    def set_up(events):
        with controlled_by(Control(events.append)):
            return install.installed(REPOSITORY, tmp_path)

    seen = [], []
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(set_up, seen)

    assert one == other and install.is_ready(one)
    assert {events[0].label for events in seen} == {
        "Converting tiny (13 MB, once)",
        "Waiting for another Deskhand to set up tiny",
    }
    assert server.sent == []
    assert [path for path in one.parent.iterdir() if path.is_dir()] == [one]


def test_a_ready_model_is_downloaded_with_its_size_and_not_converted(server, tmp_path, watched):
    server.folder = tmp_path / "ready"
    server.folder.mkdir()
    for name in (*install.READY_FILES, "config.json", "chat_template.jinja", "README.md"):
        (server.folder / name).write_bytes(name.encode().ljust(250_000))

    folder = install.installed(REPOSITORY, tmp_path)

    assert (folder / "chat_template.jinja").exists() and not (folder / "README.md").exists()
    assert watched.events[-1].label == "Downloading tiny (2 MB, once)"
    assert watched.events[-1].fraction == 1


def test_another_kind_of_model_is_refused_before_its_weights_come(server, tiny, tmp_path):
    server.folder = shutil.copytree(tiny, tmp_path / "other")
    (server.folder / "config.json").write_text('{"model_type": "qwen3"}')
    with pytest.raises(ModelError, match="converts only SmolLM"):
        install.installed(REPOSITORY, tmp_path)
    assert set(server.sent) == set(install.DESCRIPTION_FILES)


def test_what_the_first_release_converted_is_used_with_no_download(server, tmp_path):
    folder = tmp_path / "models" / "SmolLM2-1.7B-Instruct-2268b84a"
    folder.mkdir(parents=True)
    for name in (*install.READY_FILES, "config.json"):
        (folder / name).touch()
    assert install.installed("HuggingFaceTB/SmolLM2-1.7B-Instruct", tmp_path) == folder
