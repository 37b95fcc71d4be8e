"""The baseline for Analyze: LangChain's stock pandas agent on the configured model, confined.

python -m evals.stock_pandas_agent DATA_FOLDER [--every N]
"""

import argparse
import re
import tempfile
from pathlib import Path

import pandas as pd
from langchain_core.tools import Tool
from langchain_experimental.agents import create_pandas_dataframe_agent

from commands.startup import open_installation
from evals.analysis_scoring import Case, Table, Verdict, load_cases, load_uci, tally, verdict
from services.analysis.code_agent.notebook import fenced_code
from services.analysis.sandbox.service import Sandbox
from services.desk import Installation
from services.errors import DeskhandError
from services.settings import load_environment

MAX_STEPS = 3
MAX_TOKENS = 200


def score(installation: Installation, frame: pd.DataFrame, case: Case) -> Verdict:
    """Generous: right if any table that it computed is, or if its words hold the number."""
    tables: list[Table] = []
    with installation.service(Sandbox).session(frame) as session:

        def run(query: str) -> str:
            outcome = session.run(fenced_code(query) or query.strip(" `\n"))
            tables.append(outcome.table or [])
            return (
                outcome.error
                or outcome.printed
                or pd.DataFrame(outcome.table).to_string(max_rows=20)
            )

        agent = create_pandas_dataframe_agent(
            installation.models.chat(MAX_TOKENS),
            frame,
            allow_dangerous_code=True,
            max_iterations=MAX_STEPS,
            agent_executor_kwargs={"handle_parsing_errors": True},
        )
        agent.tools = [Tool("python_repl_ast", run, "")]  # In place of the one that runs here.
        try:
            answer = str(agent.invoke({"input": case.question})["output"])
        except DeskhandError as error:
            answer = f"Agent stopped: {error}"
    numbers = [float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*(?:\.\d+)?", answer)]
    tables += [[{"said": number}] for number in numbers]
    answered = not answer.startswith("Agent stopped")
    print(f"{case.question} -> {answer[:100]!r}", flush=True)
    if any(verdict(case.expect, True, table) == "right" for table in tables):
        return "right"
    return verdict(case.expect, answered, [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="score only every Nth case")
    args = parser.parse_args()
    frame = load_uci(args.data)
    with tempfile.TemporaryDirectory() as home:
        installation = open_installation(load_environment() | {"DESKHAND_HOME": home})
        cases = load_cases(args.data)[:: args.every]
        print(tally([score(installation, frame, case) for case in cases]))


if __name__ == "__main__":
    main()
