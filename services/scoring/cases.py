"""The suite: model-written cases about the demo data, and how each is marked."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from services.agent.service import Agent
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
    """Right if the agent would call `tool` first. No tool is run."""

    request: str
    tool: str | None

    def mark(self, desk: Desk) -> Mark:
        chosen = desk.service(Agent).why(self.request).tool
        return Mark(chosen == self.tool, chosen or "no tool")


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


def _hours_to_resolve(incidents: pd.DataFrame) -> "pd.Series":
    hours: pd.Series = (incidents["resolved_at"] - incidents["opened_at"]).dt.total_seconds() / 3600
    return hours


def _is_critical(incidents: pd.DataFrame) -> "pd.Series":
    return incidents["priority"].str.startswith("1", na=False)


Case = AskCase | ToolCase | AnalyzeCase

SUITE: dict[str, list[Case]] = {
    "Ask": [
        AskCase("What is the biggest file that I can attach to an email?", "KB0010016", "25 MB"),
        AskCase("How long is a temporary access pass good for?", "KB0010012", "(2|two) hours"),
        AskCase("Which water filter fits the SC-100?", "KB0010040", "WF-10"),
        AskCase("How much disk space does a feature update need?", "KB0010024", "20 GB"),
        AskCase("How long do we keep the mailbox of someone who left?", "KB0010044", "90 days"),
        AskCase("A customer's fridge shows E12. What should they do?", "KB0010038", "8 hours"),
        AskCase("How do I book a space in the car park?"),
        AskCase("What does SmartCool error E77 mean?"),
    ],
    "Tool choice": [
        ToolCase("Is there a documented fix for Teams having no sound?", "search_knowledge"),
        ToolCase("What has the Network group got open at the moment?", "find_records"),
        ToolCase("Remind me who is looking after INC0010042", "get_record"),
        ToolCase("Has anyone had a dock stop charging before?", "similar_incidents"),
        ToolCase("Walk-up at the counter, snapped headset, nothing on file yet", "create_incident"),
        ToolCase("INC0010042 belongs with Hardware, hand it over to them", "update_record"),
        ToolCase("Turn 1,340 minutes of downtime into hours", "calculator"),
        ToolCase("Site visit in Tromsø at noon: any ice to expect?", "weather"),
        ToolCase("See what people online say about the newest Zoom crash", "web_search"),
        ToolCase("Never mind, I pressed Enter by accident", None),
    ],
    "Analyze": [
        AnalyzeCase("Chart incidents per category", lambda df: df["category"].value_counts()),
        AnalyzeCase("How many P1s have we had?", lambda df: _is_critical(df).sum()),
        AnalyzeCase(
            "Which three teams get the most tickets?",
            lambda df: df["assignment_group"].value_counts().head(3),
        ),
        AnalyzeCase(
            "How many incidents were reopened at least once?",
            lambda df: (df["reopen_count"] > 0).sum(),
        ),
        AnalyzeCase(
            "Median hours to resolve, for each priority",
            lambda df: _hours_to_resolve(df).groupby(df["priority"]).median().dropna(),
        ),
        AnalyzeCase(
            "What percentage of incidents are about hardware?",
            lambda df: 100 * (df["category"] == "Hardware").sum() / len(df),
        ),
        AnalyzeCase(
            "How do people get in touch with us? Give the numbers.",
            lambda df: df["contact_type"].value_counts(),
        ),
        AnalyzeCase("What did each incident cost us in euros?"),
    ],
}
