"""Analyze's checked plan on 40 further questions, with relative dates and follow-ups.

python -m evals.analysis_demo
"""

import os
import tempfile
from datetime import datetime

from commands.startup import open_desk
from evals.analysis import ask, report
from evals.analysis_demo_cases import cases, read_tickets
from evals.analysis_scoring import Verdict, verdict
from services.analysis.plan import Scope
from services.analysis.service import Analysis
from services.events import Turn


def main() -> None:
    verdicts: list[Verdict] = []
    # One conversation throughout, so a new question that is taken for a follow-up counts as wrong.
    history: list[Turn] = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        desk = open_desk({**os.environ, "DESKHAND_HOME": home})
        if not desk.installation.is_demo:
            raise SystemExit(
                "These questions are about the demo data. Unset SERVICENOW_INSTANCE_*."
            )
        now = datetime.now(desk.servicenow.zone)
        for case in cases(read_tickets(desk.servicenow), now):
            reply = ask(desk.service(Analysis), case.question.removeprefix("> "), history, Scope())
            verdicts.append(verdict(case.expect, reply.answered, reply.table))
            print(f"{verdicts[-1]:8} {case.question}\n         {reply.sentence}")
            if verdicts[-1] == "wrong":
                print(f"         expected {case.expect}")
        report(verdicts, history, desk.models.label)


if __name__ == "__main__":
    main()
