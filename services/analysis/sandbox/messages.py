"""What passes between the app and a worker: length-prefixed JSON, and the frame as Arrow."""

import struct
from typing import Any, Literal

from pydantic import BaseModel

from services.analysis.events import Row

LENGTH = struct.Struct("!Q")
MAX_PRINTED = 4_000
MAX_ROWS = 100_000
MAX_FIGURES = 8
MAX_REPLY_BYTES = 32 * 2**20
RESULT_NAMES = ("table", "result")
"""A variable with one of these names is taken as a run's result."""


class ResourceLimits(BaseModel):
    seconds: float = 60
    extra_megabytes: int = 2048
    """Beyond the libraries and a few copies of the frame."""


class WorkerSetup(BaseModel):
    limits: ResourceLimits
    frame_bytes: int


TrialData = Literal["empty", "reversed", "doubled"]


class RunRequest(BaseModel):
    runs: list[str]
    selections: list[str] = []
    """Those whose rows `RunResult.rows_selected` is to count."""
    trial: TrialData | None = None
    """Run on a changed copy of the frame, with variables of its own."""
    frame_name: str = ""
    """Run nothing: the next message is one more frame, to be known by this name."""


class RunResult(BaseModel):
    """A worker's reply. Its code may have forged it, so it is checked like any other input."""

    printed: str = ""
    error: str = ""
    table: list[Row] | None = None
    figures: list[dict[str, Any]] = []
    rows_selected: int = 0
