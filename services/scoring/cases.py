"""The kinds of case, and how each is marked."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from services.agent.service import Agent
from services.agent.tools.registry import TOOLS
from services.analysis.events import AnalysisReply
from services.analysis.service import Analysis
from services.desk import Desk
from services.events import Turn
from services.knowledge.events import Declined
from services.knowledge.service import Knowledge
from services.knowledge.verify.citations import cited_sources, without_citations

TOLERANCE = 0.005

Row = Mapping[str, object]


@dataclass(frozen=True)
class Mark:
    right: bool
    got: str


@dataclass(frozen=True)
class AskCase:
    """Right if the answer holds `fact` and cites `article`, or declines where there is none."""

    request: str
    article: str | None = None
    fact: str = ""

    def mark(self, desk: Desk) -> Mark:
        turn = Turn(events=list(desk.service(Knowledge).ask(self.request, [])))
        if self.article is None:
            return Mark(turn.last(Declined) is not None, turn.text)
        cited = {source.number for source in cited_sources(turn).values()}
        stated = re.search(self.fact, without_citations(turn.text), re.IGNORECASE)
        return Mark(self.article in cited and stated is not None, turn.text)


@dataclass(frozen=True)
class ToolCase:
    """Right if the agent would call `tool` first, with these arguments. No tool is run.

    Each is a pattern, and a pattern that fits "" makes its argument optional. A change may have
    no other argument.
    """

    request: str
    tool: str | None
    arguments: Mapping[str, str] = field(default_factory=dict)

    def mark(self, desk: Desk) -> Mark:
        choice = desk.service(Agent).why(self.request)
        given = {name: str(value) for name, value in choice.arguments.items() if value}
        fits = all(
            re.search(pattern, given.get(name, ""), re.IGNORECASE)
            for name, pattern in self.arguments.items()
        )
        is_change = self.tool is not None and TOOLS[self.tool].writes
        unasked = is_change and given.keys() - self.arguments.keys()
        got = f"{self.tool} {given}" if choice.tool == self.tool else choice.tool or "no tool"
        return Mark(choice.tool == self.tool and fits and not unasked, got)


@dataclass(frozen=True)
class AnalyzeCase:
    """Right if the table holds what pandas gives. With no `expected`, it must decline."""

    request: str
    expected: "Callable[[pd.DataFrame], float | pd.Series] | None" = None

    def mark(self, desk: Desk) -> Mark:
        events = desk.service(Analysis).answer(self.request)
        reply = Turn(events=list(events)).last(AnalysisReply)
        if reply is None:
            return Mark(False, "no reply")
        if self.expected is None or not reply.answered:
            return Mark(self.expected is None and not reply.answered, reply.sentence)
        return Mark(table_holds(reply.table, self.expected(desk.snapshot.frame())), reply.sentence)


def table_holds(table: Sequence[Row], expected: "float | pd.Series") -> bool:
    if not isinstance(expected, pd.Series):
        return len(table) == 1 and _has_number(table[0], expected)
    return all(
        any(label in row.values() and _has_number(row, number) for row in table)
        for label, number in expected.items()
    )


def _has_number(row: Row, number: float) -> bool:
    tolerance = 0 if float(number).is_integer() else TOLERANCE
    cells = (cell for cell in row.values() if isinstance(cell, int | float))
    return any(math.isclose(cell, number, rel_tol=tolerance) for cell in cells)


Case = AskCase | ToolCase | AnalyzeCase
