"""The reply that both paths end in."""

from typing import Any, Literal

from pydantic import Field

from services.analysis.plan import Plan, Scope
from services.events import Event

MOST_STORED_ROWS = 500


class AnalysisReply(Event):
    """`table` has its label columns first, and one row for a single number.

    A stored reply keeps the first rows of a long table; `Analysis.full_table` computes the rest.
    """

    kind: Literal["analysis_reply"] = "analysis_reply"
    sentence: str
    answered: bool = True  # False when the sentence asks or declines.
    title: str = ""
    table: list[dict[str, str | int | float | bool | None]] = Field(default_factory=list)
    rows_left_out: int = 0
    figures: list[dict[str, Any]] = Field(default_factory=list)  # Plotly JSON.
    reading: list[str] = Field(
        default_factory=list
    )  # How the question was read, with the definitions that apply.
    notes: list[str] = Field(
        default_factory=list
    )  # Empty values, partial periods and whatever else qualifies the result.
    basis: str = ""
    rows_read: int = 0
    rows_used: int = 0
    code: str = ""
    plan: Plan | None = None  # None when the code agent wrote the code.
    scope: Scope = Scope()

    def bounded(self) -> "AnalysisReply":
        left_out = self.rows_left_out + max(len(self.table) - MOST_STORED_ROWS, 0)
        return self.model_copy(
            update={"table": self.table[:MOST_STORED_ROWS], "rows_left_out": left_out}
        )
