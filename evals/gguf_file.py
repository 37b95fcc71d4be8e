"""Write a SmolLM model's safetensors as the 8-bit GGUF file that llama.cpp's users would run."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from services.models.local.tokenizer import SMOLLM3_TEMPLATE
from services.models.local.weights import Weights, read_json

EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0
# llama.cpp's name for the way in which each architecture's text is split into words.
PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "llama-bpe"}


def write_gguf(source: Path, target: Path) -> None:
    config = read_json(source / "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"], use_temp_file=False)
    _describe_model(writer, config)
    _describe_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    weights = Weights(source)
    for name in weights.names():
        new_name = names.get_name(name, try_suffixes=(".weight",))
        if name.endswith("norm.weight"):
            writer.add_tensor(new_name, weights.read(name))
            continue
        rows = np.concatenate([gguf.quantize(block, EIGHT_BIT) for block in weights.blocks(name)])
        if name.endswith("q_proj.weight"):
            rows = _interleaved(rows, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            rows = _interleaved(rows, config["num_key_value_heads"])
        writer.add_tensor(new_name, rows, raw_dtype=EIGHT_BIT)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleaved(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    """GGUF keeps each rotary pair side by side; the hub keeps them half a head apart."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _describe_model(writer: Any, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: Any, source: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(source / "tokenizer.json")
    added = {token["id"]: token for token in tokenizer["added_tokens"]}
    tokens = {at: text for text, at in tokenizer["model"]["vocab"].items()}
    tokens |= {at: token["content"] for at, token in added.items()}
    types = {
        at: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for at, token in added.items()
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list([tokens[at] for at in range(len(tokens))])
    writer.add_token_types([types.get(at, gguf.TokenType.NORMAL) for at in range(len(tokens))])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    options = read_json(source / "tokenizer_config.json")
    writer.add_chat_template(options.get("chat_template") or SMOLLM3_TEMPLATE.strip())
