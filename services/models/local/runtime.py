"""The only place that imports the model libraries, as their telemetry must be off beforehand.

They are slow to import too, so modules that import this one are themselves imported late.
"""

from services.settings import switch_off_telemetry

switch_off_telemetry()

import huggingface_hub as hub  # noqa: E402
import huggingface_hub.constants  # noqa: E402, F401
import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402
import openvino_genai as genai  # noqa: E402

__all__ = ["genai", "hub", "ops", "ov"]

# The app, the encoders and the chat model share the cores, so no thread is tied to one.
SHARED_CPU = {"ENABLE_CPU_PINNING": False}
