"""Convert a SmolLM2 model from safetensors to OpenVINO, without torch.

Run as `python -m services.models.local.convert SOURCE TARGET`. It prints `done FRACTION` lines.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np

from services.models.local.gguf_file import write_gguf
from services.models.local.runtime import genai, ops, ov

WRITTEN, IMPORTED = 0.4, 0.6
LEVELS = 255


def convert(source: Path, target: Path) -> None:
    """Leaves `target / "work"` behind: Windows cannot delete files that this process has mapped."""
    work = target / "work"
    work.mkdir()
    write_gguf(source, work / "model.gguf", lambda fraction: _report(fraction * WRITTEN))
    genai.LLMPipeline(work / "model.gguf", "CPU", enable_save_ov_model=True)
    (work / "model.gguf").unlink()
    model = ov.Core().read_model(work / "openvino_model.xml")
    matrices = [node for node in model.get_ordered_ops() if _is_grouped_matrix(node)]
    for done, matrix in enumerate(matrices):
        _report(IMPORTED + (1 - IMPORTED) * done / len(matrices))
        matrix.output(0).replace(_scaled_by_row(matrix).output(0))
    ov.save_model(model, target / "openvino_model.xml", compress_to_fp16=False)
    for file in [*work.glob("openvino_*tokenizer.*"), source / "config.json"]:
        shutil.copyfile(file, target / file.name)


def _is_grouped_matrix(node: Any) -> bool:
    """The end of (levels - zero) * scale, reshaped from groups of 32 into rows."""
    return bool(node.get_type_name() == "Reshape" and node.get_element_type() == ov.Type.f16)


def _scaled_by_row(matrix: Any) -> Any:
    """One scale for each row runs over half as fast again as GGUF's one for each 32 weights."""
    difference, scales = _inputs(_inputs(matrix)[0])
    levels, zeros = (_inputs(converted)[0].data for converted in _inputs(difference))
    rows = ((levels.astype(np.float32) - zeros) * scales.data).reshape(len(levels), -1)
    low = rows.min(axis=1, keepdims=True, initial=0)
    high = rows.max(axis=1, keepdims=True, initial=0)
    scale = ((high - low) / LEVELS).clip(1e-7).astype(np.float16)
    zero = np.rint(-low / scale)
    rows /= scale.astype(np.float32)
    stored = (
        ops.convert(ops.constant(part.clip(0, LEVELS).astype(np.uint8)), np.float16)
        for part in (np.rint(rows) + zero, zero)
    )
    return ops.multiply(ops.subtract(*stored), ops.constant(scale))


def _inputs(node: Any) -> list[Any]:
    return [value.get_node() for value in node.input_values()]


def _report(fraction: float) -> None:
    # This also ends the conversion, by a broken pipe, when the app has gone.
    print(f"done {fraction:.3f}", flush=True)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
