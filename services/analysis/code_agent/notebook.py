"""The code that has run for one question, and the result that it has come to."""

import ast
import json
import re
import textwrap
from dataclasses import dataclass, field

from services.analysis.code_agent.figures import Figure, safe_figure
from services.analysis.code_agent.provenance import Origin, Provenance
from services.analysis.code_agent.sentence import sentence_from
from services.analysis.code_agent.tidy import tidy_figure, tidy_table
from services.analysis.dataset import Dataset
from services.analysis.events import AnalysisReply, Row
from services.analysis.sandbox.messages import MAX_FIGURES
from services.analysis.sandbox.session import Session
from services.errors import DeskhandError

FENCED = re.compile(r"```[ \t]*(?:python3?|py)?[ \t]*\n?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
NEXT_RUN = "\n\n# Next run\n"
ROWS_SHOWN_TO_MODEL = 40
MAX_CODE = 20_000
FLAWS = {
    Origin.LITERAL: "it is not computed from `df`",
    Origin.COMPUTED_FROM_SAMPLE: "it is computed from only a few rows of `df`",
}


class CodeFailed(Exception):
    """Its text tells the model what to repair."""


def fenced_code(text: str) -> str:
    return "\n".join(textwrap.dedent(block).strip() for block in FENCED.findall(text))


@dataclass
class Notebook:
    dataset: Dataset
    session: Session
    runs: list[str] = field(default_factory=list)
    table: list[Row] | None = None
    figures: dict[str, Figure] = field(default_factory=dict)
    flaw: str = ""
    """Why the newest result cannot be the answer."""
    origins: dict[str, Origin] = field(default_factory=lambda: {"df": Origin.ROWS})

    @property
    def has_result(self) -> bool:
        return not self.flaw and (self.table is not None or bool(self.figures))

    def run(self, query: str) -> str:
        """What the model is told of the run. Raises `CodeFailed`."""
        code = fenced_code(query) or textwrap.dedent(query).strip().strip("`")
        provenance = self._traced(code)
        outcome = self.session.run(code)
        if outcome.error:
            raise CodeFailed(f"{outcome.printed}{outcome.error}")
        try:
            figures = [tidy_figure(safe_figure(f), code, self.dataset) for f in outcome.figures]
        except (ValueError, TypeError) as error:
            raise CodeFailed(f"The figure cannot be shown: {error}. Run it all again.") from error
        self.runs.append(code)
        self.origins = provenance.names
        if figures or outcome.table is not None:
            self.flaw = next((FLAWS[each] for each in FLAWS if each in provenance.results), "")
            if self.flaw:
                self.table = None
                return f"This cannot be the answer: {self.flaw}. Compute it from all of `df`."
        # A figure with an earlier one's title is its correction.
        titled = {f"{f['layout'].get('title')} {place}": f for place, f in enumerate(figures)}
        self.figures = dict(list((self.figures | titled).items())[-MAX_FIGURES:])
        told = [outcome.printed.strip(), f"Figures shown: {len(figures)}" if figures else ""]
        if figures and outcome.table is None:
            self.table = None  # An earlier run's table would pass for this chart's.
        if outcome.table is not None:
            self.table = tidy_table(outcome.table, code, self.dataset)
            rows = json.dumps(self.table[:ROWS_SHOWN_TO_MODEL], ensure_ascii=False)[:MAX_CODE]
            told.append(f"Result, {len(self.table)} rows: {rows}")
        return "\n".join(filter(None, told)) or "It ran and gave no result. End with the result."

    def replay(self, code: str) -> AnalysisReply:
        """An earlier reply's code on this data, with no model."""
        try:
            for run in code.split(NEXT_RUN):
                self.run(run)
        except CodeFailed as failure:
            raise DeskhandError(f"The code no longer runs: {failure}", "Ask again.") from failure
        if self.flaw:
            raise DeskhandError(f"The code's result cannot be used: {self.flaw}.", "Ask again.")
        return self.reply(sentence_from(self.table))

    def reply(self, sentence: str) -> AnalysisReply:
        code, frame = NEXT_RUN.join(self.runs), self.dataset.frame
        words = set(re.findall(r"""["']([^"'\n]+)["']""", code)) | set(re.findall(r"\w+", code))
        used = [self.dataset.fields[name] for name in frame.columns if name in words]
        columns = ", ".join(each.label for each in used) or "none by name"
        return AnalysisReply(
            sentence=sentence,
            table=self.table or [],
            figures=list(self.figures.values()),
            reading=[
                "The model wrote this code: check it before you rely on it.",
                f"Columns: {columns}.",
            ],
            notes=[
                f"{each.label} is empty in {self.dataset.count_of(empties)}."
                for each in used
                if (empties := self.dataset.empties(each))
            ],
            rows_used=len(frame),
            code=code,
        )

    def _traced(self, code: str) -> Provenance:
        if not code or len(code) > MAX_CODE:
            raise CodeFailed(f"Give Python code of at most {MAX_CODE:,} characters.")
        try:
            provenance = Provenance(ast.parse(code), self.origins)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise CodeFailed(f"SyntaxError: {error}") from error
        if provenance.names["df"] == Origin.LITERAL:
            raise CodeFailed("`df` already holds the real data. Do not make your own.")
        return provenance
