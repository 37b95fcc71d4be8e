"""Convert a SmolLM model from safetensors to OpenVINO, without torch.

Run as `python -m services.models.local.convert SOURCE TARGET FORM`.
It prints `done FRACTION` lines.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from services.models.local.llama import language_model
from services.models.local.matrices import FORMS
from services.models.local.runtime import ov
from services.models.local.weights import Weights

COPIED_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
SHARE_OF_BUILDING = 0.9


def convert(source: Path, target: Path, form: str) -> None:
    convert_tokenizer(source, target)
    config = json.loads((source / "config.json").read_bytes())
    model = language_model(
        config, Weights(source), FORMS[form], lambda done: _report(done * SHARE_OF_BUILDING)
    )
    ov.save_model(model, target / "openvino_model.xml", compress_to_fp16=False)


def convert_tokenizer(source: Path, target: Path) -> None:
    for name in COPIED_FILES:
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)
    detokenizer = _detokenizer(json.loads((source / "tokenizer.json").read_bytes()))
    ov.save_model(detokenizer, target / "openvino_detokenizer.xml", compress_to_fp16=False)


def _detokenizer(tokenizer: dict[str, Any]) -> Any:
    """Each token's bytes, which grammars are matched against. Encoding uses tokenizer.json."""
    # Imported late: after the runtime has switched telemetry off.
    from openvino_tokenizers import tokenizer_pipeline as steps
    from openvino_tokenizers.constants import UTF8ReplaceMode
    from openvino_tokenizers.utils import apply_unicode_to_bytes, change_inputs_type

    added = tokenizer["added_tokens"]
    pieces = {at: apply_unicode_to_bytes(text) for text, at in tokenizer["model"]["vocab"].items()}
    pieces |= {token["id"]: token["content"].encode() for token in added}
    vocabulary = [pieces.get(at, b"") for at in range(max(pieces) + 1)]
    pipeline = steps.TokenizerPipeline()
    pipeline.add_steps(
        [
            steps.VocabDecoderStep(vocabulary, [each["id"] for each in added if each["special"]]),
            steps.FuseStep(),
            steps.UTF8ValidateStep(UTF8ReplaceMode.REPLACE),
        ]
    )
    return change_inputs_type(pipeline.get_detokenizer_ov_subgraph(), ov.Type.i64)


def _report(fraction: float) -> None:
    # This also ends the conversion, by a broken pipe, when the app has gone.
    print(f"done {fraction:.3f}", flush=True)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
