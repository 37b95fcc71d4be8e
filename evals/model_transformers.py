"""The reference side of `evals.model_reference`. It runs where torch is, and imports none of ours.

python evals/model_transformers.py MODEL CASES.json RESULT.npz
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def main(source: str, cases_file: str, result_file: str) -> None:
    cases = json.loads(Path(cases_file).read_bytes())
    tokenizer = AutoTokenizer.from_pretrained(source)
    result = {
        f"ids {at}": np.array(tokenizer.encode(text, add_special_tokens=False))
        for at, text in enumerate(cases["texts"])
    }
    prompt = tokenizer.apply_chat_template(
        cases["chat"], tokenize=False, add_generation_prompt=True, enable_thinking=False
    )
    result["chat"] = np.array(tokenizer.encode(prompt, add_special_tokens=False))
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    with torch.no_grad():
        for at, ids in enumerate(cases["sequences"]):
            result[f"logits {at}"] = model(torch.tensor([ids])).logits[0].numpy()
    np.savez(result_file, allow_pickle=False, **result)


if __name__ == "__main__":
    main(*sys.argv[1:])
