"""Analyze's checked plan on the 40 questions about the UCI incidents.

python -m evals.analysis DATA_FOLDER
"""

import argparse
import os
import tempfile
from pathlib import Path

from commands.startup import open_desk
from evals.analysis_scoring import UCI_FILE, Verdict, load_cases, tally, verdict
from services.analysis.events import AnalysisReply
from services.analysis.plan import Scope
from services.analysis.service import Analysis
from services.control import Control, controlled_by
from services.events import Event, Turn, Usage


def ask(analysis: Analysis, question: str, history: list[Turn], scope: Scope) -> AnalysisReply:
    """Adds the turn to `history`, with the events that the model's calls emit."""
    events: list[Event] = []
    with controlled_by(Control(events.append)):
        for event in analysis.answer(question, history, scope=scope, use_code=False):
            events.append(event)
    history.append(Turn(request=question, events=events))
    reply = history[-1].last(AnalysisReply)
    assert reply
    return reply


def report(verdicts: list[Verdict], turns: list[Turn], model: str) -> None:
    asked = sum(bool(turn.find(Usage)) for turn in turns)
    print(f"{tally(verdicts)}. {model} was asked to choose in {asked} of {len(turns)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    verdicts: list[Verdict] = []
    turns: list[Turn] = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        desk = open_desk({**os.environ, "DESKHAND_HOME": home})
        analysis = desk.service(Analysis)
        scope = Scope(source=analysis.sources.open_file(folder / UCI_FILE))
        for case in load_cases(folder):
            history: list[Turn] = []
            reply = ask(analysis, case.question, history, scope)
            turns += history
            verdicts.append(verdict(case.expect, reply.answered, reply.table))
            print(f"{verdicts[-1]:8} {case.question}\n         {reply.sentence}")
        report(verdicts, turns, desk.models.label)


if __name__ == "__main__":
    main()
