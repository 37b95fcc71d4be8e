"""Analyze's checked plan, or its code agent, on the 40 questions about the UCI incidents.

python -m evals.analysis DATA_FOLDER [--code] [--every N]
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
from services.events import Turn
from services.models.errors import BadReply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--code", action="store_true")
    parser.add_argument("--every", type=int, default=1)
    given = parser.parse_args()
    folder = given.data
    verdicts: list[Verdict] = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        desk = open_desk({**os.environ, "DESKHAND_HOME": home})
        analysis = desk.service(Analysis)
        scope = Scope(source=analysis.sources.open_file(folder / UCI_FILE))
        for case in load_cases(folder)[:: given.every]:
            events = analysis.answer(case.question, scope=scope, use_code=given.code)
            try:
                reply = Turn(events=list(events)).last(AnalysisReply)
            except BadReply as error:
                reply = AnalysisReply(sentence=error.cause, answered=False)
            assert reply
            verdicts.append(verdict(case.expect, reply.answered, reply.table))
            print(f"{verdicts[-1]:8} {case.question}\n         {reply.sentence}", flush=True)
        print(tally(verdicts))


if __name__ == "__main__":
    main()
