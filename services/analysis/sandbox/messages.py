"""What passes between the app and a worker: length-prefixed JSON, and the frame as Arrow."""

import struct
from typing import Any

from pydantic import BaseModel

from services.analysis.events import Row

LENGTH = struct.Struct("!Q")
MOST_PRINTED = 4_000
MOST_ROWS = 100_000
MOST_FIGURES = 8
MOST_REPLY_BYTES = 32 * 2**20


class Limits(BaseModel):
    seconds: float = 60
    extra_megabytes: int = 2048
    """Beyond the libraries and a few copies of the frame."""


class Start(BaseModel):
    limits: Limits
    frame_bytes: int


class Outcome(BaseModel):
    """A worker's reply. Its code may have forged it, so it is checked like any other input."""

    printed: str = ""
    error: str = ""
    table: list[Row] | None = None
    figures: list[dict[str, Any]] = []
