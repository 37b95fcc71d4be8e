"""Analyze's checked plan on two sets of 40 questions, with relative dates and follow-ups.

It ends with questions that leave the model a real choice, since those 80 leave it none.

python -m evals.analysis_demo
"""

import os
import tempfile
from datetime import datetime

from commands.startup import open_desk
from evals import analysis_demo_cases, analysis_demo_later_cases
from evals.analysis import ask, report
from evals.analysis_choices import score_choices
from evals.analysis_demo_facts import Year, read_tickets
from evals.analysis_scoring import Case, Verdict, verdict
from services.analysis.plan import Scope
from services.analysis.service import Analysis
from services.desk import Desk
from services.events import Turn


def score(desk: Desk, cases: list[Case]) -> None:
    verdicts: list[Verdict] = []
    # One conversation throughout, so a new question that is taken for a follow-up counts as wrong.
    history: list[Turn] = []
    for case in cases:
        reply = ask(desk.service(Analysis), case.question.removeprefix("> "), history, Scope())
        verdicts.append(verdict(case.expect, reply.answered, reply.table))
        print(f"{verdicts[-1]:8} {case.question}\n         {reply.sentence}")
        if verdicts[-1] == "wrong":
            print(f"         expected {case.expect}")
    report(verdicts, history, desk.models.label)


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        desk = open_desk({**os.environ, "DESKHAND_HOME": home})
        if not desk.installation.is_demo:
            raise SystemExit("The questions are about the demo data. Unset SERVICENOW_INSTANCE_*.")
        year = Year(read_tickets(desk.servicenow), datetime.now(desk.servicenow.zone))
        score(desk, analysis_demo_cases.cases(year))
        score(desk, analysis_demo_later_cases.cases(year))
        score_choices(desk.models)


if __name__ == "__main__":
    main()
