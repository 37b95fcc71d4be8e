"""What passes between the app and a worker: length-prefixed JSON, and the frame as Arrow."""

import struct
from typing import Any

from pydantic import BaseModel

from services.analysis.events import Row

LENGTH = struct.Struct("!Q")
MAX_PRINTED = 4_000
MAX_ROWS = 100_000
MAX_FIGURES = 8
MAX_REPLY_BYTES = 32 * 2**20


class ResourceLimits(BaseModel):
    seconds: float = 60
    extra_megabytes: int = 2048
    """Beyond the libraries and a few copies of the frame."""


class WorkerSetup(BaseModel):
    limits: ResourceLimits
    frame_bytes: int


class RunResult(BaseModel):
    """A worker's reply. Its code may have forged it, so it is checked like any other input."""

    printed: str = ""
    error: str = ""
    table: list[Row] | None = None
    figures: list[dict[str, Any]] = []
