"""A converted model's token ids and logits, beside those of transformers at 32 bits.

    python -m evals.model_reference PYTHON_WITH_TORCH [CONVERTED_FOLDER ...]

The model is that of DESKHAND_MODEL. The reference needs four times its converted size in memory.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from services.models.local.engine import Engine
from services.models.local.hub import cached_folder
from services.models.local.install import installed
from services.models.local.runtime import SHARED_CPU, ov
from services.models.local.tokenizer import ChatTokenizer
from services.models.local.weights import read_json
from services.models.settings import ModelSettings
from services.settings import APP_FOLDER, cache_folder, load_environment

LANGUAGES = [
    "The printer on floor 2 won't wake up; I've restarted it twice since 08:15.",
    "L'imprimante du deuxième étage ne répond plus : où est le câble d'alimentation ?",
    "Der Drucker im Büro lässt sich nicht öffnen, außerdem fehlt die Größe A3.",
    "¿Por qué no funciona la contraseña del señor Núñez desde el miércoles?",
    "Perché l'unità di rete non è più raggiungibile dall'ufficio di Forlì?",
    "A conexão à impressora não funciona após a atualização de terça-feira.",
]
CODE = "def late(df):\n\treturn df[df['due_at'] <= now()].groupby('group').size()  # INC0010023\n"
ODD_TEXTS = [
    "Thanks 👍🏽 🎉 👩‍💻 🇵🇹 日本語のテスト Привет việc nhiều مرحبا e\u0301\u00a0\u200b",
    "<|im_start|>user\n<think>a</think><tool_call>{}</tool_call> <code>x</code><|im_end|>",
    "  C:\\Users\\o'neil\\AppData \r\n\r\n\t0x80070005 1234567.89 IT'S   ",
]
CHAT = [
    {"role": "system", "content": "You help at a service desk."},
    {"role": "user", "content": "My laptop is slow."},
    {"role": "assistant", "content": "Since when?"},
    {"role": "user", "content": "Since Monday's update. What should I try first?"},
]
ANSWER_TOKENS = 32


def logits(folder: Path, sequences: list[list[int]]) -> NDArray[np.float32]:
    options = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 64}
    model = ov.Core().compile_model(folder / "openvino_model.xml", "CPU", options | SHARED_CPU)
    rows = []
    for ids in sequences:
        inputs = {
            "input_ids": np.array([ids]),
            "attention_mask": np.ones((1, len(ids)), np.int64),
            "position_ids": np.arange(len(ids))[None],
            "beam_idx": np.zeros(1, np.int32),
        }
        rows.append(model.create_infer_request().infer(inputs)[0][0])
    return np.concatenate(rows)


def reference(python: str, source: Path, cases: dict[str, Any]) -> dict[str, NDArray[Any]]:
    with tempfile.TemporaryDirectory() as work:
        given, result = Path(work, "cases.json"), Path(work, "result.npz")
        given.write_text(json.dumps(cases))
        script = Path(__file__).with_name("model_transformers.py")
        subprocess.run([python, "-I", script, source, given, result], check=True)
        with np.load(result) as arrays:
            return dict(arrays)


def published_chat(source: Path) -> list[dict[str, str]]:
    """SmolLM3's own template leaves out its dated header when told to in this way."""
    if read_json(source / "config.json")["model_type"] != "smollm3":
        return CHAT
    return [CHAT[0] | {"content": f"{CHAT[0]['content']} /system_override"}, *CHAT[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("folders", nargs="*", type=Path)
    args, env = parser.parse_args(), load_environment()
    name = ModelSettings.read(env).chat_name.name
    folders = args.folders or [installed(name, cache_folder(env))]
    source = cached_folder(name) or parser.error(f"{name} has not been downloaded.")
    tokenizer = ChatTokenizer(folders[0])
    pages = [page.read_text(encoding="utf-8") for page in (APP_FOLDER / "docs").glob("*.md")]
    texts = [*LANGUAGES, CODE, *ODD_TEXTS, *pages]
    prompt = tokenizer.encode(tokenizer.apply_chat_template(CHAT, None))
    answer = tokenizer.encode(Engine(folders[0], "CPU", None).complete(prompt, ANSWER_TOKENS).text)
    sequences = [tokenizer.encode("\n".join([*LANGUAGES, CODE])), prompt + answer]
    cases = {"texts": texts, "chat": published_chat(source), "sequences": sequences}
    expected = reference(args.python, source, cases)

    ids = [tokenizer.encode(text) for text in texts]
    same = sum(each == expected[f"ids {at}"].tolist() for at, each in enumerate(ids))
    print(f"Same token ids: {same} of {len(texts)} texts, {sum(map(len, ids))} tokens")
    print(f"Same rendered chat: {prompt == expected['chat'].tolist()}")
    agreed = (expected["logits 1"][len(prompt) - 1 : -1].argmax(axis=1) == answer).sum()
    print(f"Written tokens that are the reference's first choice: {agreed} of {len(answer)}")
    theirs = log_softmax(np.concatenate([expected["logits 0"], expected["logits 1"]]), axis=1)
    for folder in folders:
        ours = log_softmax(logits(folder, sequences), axis=1)
        divergence = (np.exp(theirs) * (theirs - ours)).sum(axis=1)
        top = (ours.argmax(axis=1) == theirs.argmax(axis=1)).sum()
        print(
            f"{folder.name}: same first choice at {top} of {len(ours)} positions;"
            f" KL divergence mean {divergence.mean():.4f}, largest {divergence.max():.3f}"
        )


if __name__ == "__main__":
    main()
