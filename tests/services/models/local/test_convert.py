"""A tiny SmolLM3 of random weights, converted, beside the same sums in plain numpy."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import expit, softmax

from services.models.errors import ModelError
from services.models.local.llama import language_model
from services.models.local.matrices import FORMS
from services.models.local.runtime import ov
from services.models.local.weights import WEIGHTS, Weights

WIDTH, HEADS, CACHED_HEADS, HEAD, WIDE, VOCABULARY = 128, 4, 2, 32, 192, 50
CONFIG = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": CACHED_HEADS,
    "num_hidden_layers": 2,
    "no_rope_layers": [1, 0],
    "rope_theta": 100.0,
    "rms_norm_eps": 1e-6,
    "tie_word_embeddings": True,
}
IDS = [3, 14, 15, 9, 26, 5, 35, 8]


def random_weights():
    shapes = {"embed_tokens": (VOCABULARY, WIDTH), "norm": (WIDTH,)}
    for at in ("layers.0", "layers.1"):
        shapes |= {f"{at}.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
        shapes |= {f"{at}.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qo"}
        shapes |= {f"{at}.self_attn.{name}_proj": (CACHED_HEADS * HEAD, WIDTH) for name in "kv"}
        shapes |= {f"{at}.mlp.{name}_proj": (WIDE, WIDTH) for name in ("gate", "up")}
        shapes |= {f"{at}.mlp.down_proj": (WIDTH, WIDE)}
    normal = np.random.default_rng(0).normal
    return {
        f"model.{name}.weight": normal(len(shape) == 1, 0.08, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def plain_logits(weights):
    def norm(name, states):
        return weights[f"{name}.weight"] * states / np.sqrt((states**2).mean(1, keepdims=True))

    def heads(name, states):
        split = (states @ weights[f"{name}_proj.weight"].T).reshape(len(IDS), -1, HEAD)
        return split.repeat(HEADS // split.shape[1], 1).swapaxes(0, 1)

    def rotated(values):
        angles = np.outer(range(len(IDS)), 100.0 ** -(np.arange(0, HEAD, 2) / HEAD))
        turned = (values[..., : HEAD // 2] + 1j * values[..., HEAD // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    states = weights["model.embed_tokens.weight"][IDS]
    for at, rotates in (("model.layers.0", True), ("model.layers.1", False)):
        normal = norm(f"{at}.input_layernorm", states)
        q, k, v = (heads(f"{at}.self_attn.{name}", normal) for name in "qkv")
        q, k = (rotated(q), rotated(k)) if rotates else (q, k)
        scores = np.where(np.tri(len(IDS)), q @ k.swapaxes(1, 2) / HEAD**0.5, -np.inf)
        mixed = (softmax(scores, -1) @ v).swapaxes(0, 1).reshape(len(IDS), -1)
        states = states + mixed @ weights[f"{at}.self_attn.o_proj.weight"].T
        normal = norm(f"{at}.post_attention_layernorm", states)
        gate, up = (normal @ weights[f"{at}.mlp.{name}_proj.weight"].T for name in ("gate", "up"))
        states = states + (gate * expit(gate) * up) @ weights[f"{at}.mlp.down_proj.weight"].T
    return norm("model.norm", states) @ weights["model.embed_tokens.weight"].T


@pytest.mark.parametrize("form", FORMS)
def test_the_graph_gives_the_models_logits_when_read_in_two_parts(form, tmp_path):
    weights = random_weights()
    save_file(weights, tmp_path / WEIGHTS)
    model = language_model(CONFIG, Weights(tmp_path), FORMS[form], lambda done: None)
    compiled = ov.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    request, rows = compiled.create_infer_request(), []
    for start, end in ((0, 5), (5, len(IDS))):
        inputs = {
            "input_ids": np.array([IDS[start:end]]),
            "attention_mask": np.ones((1, end), np.int64),
            "position_ids": np.arange(start, end)[None],
            "beam_idx": np.zeros(1, np.int32),
        }
        rows += list(request.infer(inputs)["logits"][0])

    expected = plain_logits(weights)
    assert np.linalg.norm(rows - expected) < 0.06 * np.linalg.norm(expected)
    kernels = [
        n.get_rt_info()["layerType"].astype(str) for n in compiled.get_runtime_model().get_ops()
    ]
    assert (kernels.count("RoPE"), kernels.count("RMS")) == (2, 5)


def test_bfloat16_is_read_exactly(tmp_path):
    header = json.dumps({"w": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}}).encode()
    (tmp_path / WEIGHTS).write_bytes(
        len(header).to_bytes(8, "little") + header + b"\x80\x3f\x20\xc0"
    )
    assert Weights(tmp_path).read("w").tolist() == [[1, -2.5]]


def test_a_git_lfs_pointer_is_named(tmp_path):
    (tmp_path / WEIGHTS).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ModelError, match="is not a safetensors file"):
        Weights(tmp_path)
