"""The code that has run for one question, and the results that it has come to."""

import ast
import json
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from services.analysis.code_agent.figures import Figure, safe_figure
from services.analysis.code_agent.flaws import Flaw, find_flaw
from services.analysis.code_agent.provenance import (
    ALL_ROWS,
    AS_THEY_ARE,
    DATA,
    OTHER_DATA,
    Lineage,
    Origin,
    Provenance,
)
from services.analysis.code_agent.quantities import numbers_of
from services.analysis.code_agent.results import ROWS_SHOWN_TO_MODEL, Result, is_amount
from services.analysis.code_agent.sentence import sentence_from
from services.analysis.code_agent.tidy import tidy_figure, tidy_table
from services.analysis.code_agent.trials import Trials
from services.analysis.code_agent.values import (
    absent_values,
    constants_in,
    names_needed,
    refuse_guessed_states,
    without_typed_numbers,
)
from services.analysis.dataset import Dataset
from services.analysis.events import AnalysisReply, Row
from services.analysis.other_tables import OTHER_TABLES
from services.analysis.sandbox.messages import MAX_FIGURES, RunResult
from services.analysis.sandbox.selections import Marker
from services.analysis.sandbox.session import Session
from services.analysis.spellings import spelling_key
from services.analysis.validation import no_such_value
from services.servicenow.errors import Forbidden
from services.servicenow.tables import Table
from services.text.numbers import with_digits

FENCED = re.compile(r"```[ \t]*(?:python3?|py)?[ \t]*\n?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
NEXT_RUN = "\n\n# Next run\n"
MAX_CODE = 20_000


class CodeFailed(Exception):
    """Its text tells the model what to repair."""


def fenced_code(text: str) -> str:
    return "\n".join(textwrap.dedent(block).strip() for block in FENCED.findall(text))


@dataclass
class Notebook:
    dataset: Dataset
    session: Session
    question: str
    earlier_questions: Sequence[str] = ()
    """A follow-up may go on using their numbers."""
    read_table: Callable[[Table], Dataset] | None = None
    """Gives one of the instance's other tables. A file has none."""
    runs: list[str] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)
    flaw: Flaw | None = None
    """That of the newest result."""
    _others: dict[str, Dataset] = field(default_factory=dict)
    _sources: dict[str, Lineage] = field(default_factory=lambda: {"df": DATA})
    _attempts: int = 0
    _rows_drawn: dict[str, int] = field(default_factory=dict)
    _absent: dict[int, list[str]] = field(default_factory=dict)

    def run(self, query: str, *, keep_flawed: bool = False) -> tuple[str, Result | None]:
        """What the model is told of the run, and its result. Raises `CodeFailed`."""
        code = fenced_code(query) or textwrap.dedent(query).strip().strip("`")
        code = code.replace(NEXT_RUN, "\n\n")  # The model sees that mark in earlier replies.
        tree, provenance = self._traced(code)
        absent, constants = self._absent_values(tree), constants_in(tree)
        selections = {name for source in provenance.results for name in source.selections}
        marked = ast.unparse(Marker(provenance.selections).visit(tree))
        outcome = self.session.run(marked, selections)
        if outcome.error:
            raise CodeFailed(f"{outcome.printed}{outcome.error}")
        figures, place = self._checked_figures(outcome, code), len(self.runs)
        self.runs.append(code)
        self._sources, self._absent[place] = provenance.names, absent
        told, result = [outcome.printed.strip(), *absent], None
        if figures or outcome.table is not None:
            trials = Trials(self.session, self.runs, outcome, allowed=self._numbers_asked)
            self.flaw = find_flaw(provenance, trials)
            table = outcome.table and tidy_table(outcome.table, code, self.dataset)
            told += [f"Figures shown: {len(figures)}"] * bool(figures) + _rows_told(table)
            if self.flaw:
                told.append(f"This cannot be the answer: {self.flaw.reason}. {self.flaw.advice}")
            if keep_flawed or not self.flaw:
                rows = len(self.dataset.frame) if ALL_ROWS in selections else outcome.rows_selected
                self.figures |= figures
                self._rows_drawn |= dict.fromkeys(figures, rows)
                origins = {source.origin for source in provenance.results}
                # Only the result is tried, so what else was printed must be beyond suspicion.
                is_sound = provenance.prints_only_data and not trials.may_have_typed_factor()
                result = Result(
                    table,
                    told=without_typed_numbers(outcome.printed, code) if is_sound else "",
                    method="\n".join(each for each in constants if isinstance(each, str)),
                    limits=list(filter(is_amount, constants)),
                    run=place,
                    rows_used=rows,
                    is_drawn=bool(figures),
                    is_list=origins.issubset(AS_THEY_ARE) and not figures,
                    is_sample=origins == {Origin.SAMPLE} and not figures,
                )
        nothing = "It ran and gave no result. End with the result."
        return "\n".join(filter(None, told)) or nothing, result

    def replay(self, code: str, answer_run: int | None) -> AnalysisReply:
        """An earlier reply's code on this data, with no model. It may predate today's checks."""
        runs, result, notes = code.split(NEXT_RUN), None, []
        count = len(runs) if answer_run is None else answer_run + 1
        try:
            for place, run in enumerate(runs[:count], start=1):
                result = self.run(run, keep_flawed=place == count)[1] or result
        except CodeFailed as failure:
            cause = f"The code no longer runs: {failure}"
            return AnalysisReply(sentence=f"{cause} Ask again.", answered=False, code=code)
        flaw = self.flaw
        try:
            for run in runs[count:]:  # They may draw.
                self.run(run)
        except CodeFailed:
            notes = ["The code after this result no longer runs, so a chart may be missing."]
        reason = flaw.reason.replace("`df`", "the data") if flaw else "it gives no result"
        doubt = f"Ask this again: {reason}."
        if not result or (flaw and not (flaw.is_real and result.table and result.run == count - 1)):
            return AnalysisReply(sentence=doubt, answered=False, code=code)
        reply = self.reply(result)
        sentence = f"{doubt} {reply.sentence}" if flaw else reply.sentence
        return reply.model_copy(update={"sentence": sentence, "notes": notes + reply.notes})

    def reply(self, result: Result) -> AnalysisReply:
        code = NEXT_RUN.join(self.runs)
        words = set(re.findall(r"""["']([^"'\n]+)["']""", code)) | set(re.findall(r"\w+", code))
        notes, labels = list(self._absent[result.run]), []
        for name, dataset in self._frames.items():
            if name in self._others:
                notes.append(
                    f"The code also read all {len(dataset.frame):,} of the "
                    f"{OTHER_TABLES[name].label.lower()}s, whatever period and groups are chosen."
                )
            for column in dataset.frame.columns if name in words else ():
                if column in words:
                    labels.append(label := dataset.fields[column].label)
                    if empties := dataset.empties(dataset.fields[column]):
                        notes.append(f"{label} is empty in {dataset.count_of(empties)}.")
        return AnalysisReply(
            sentence=sentence_from(result.table),
            question=self.question,
            earlier_questions=list(self.earlier_questions),
            table=result.table or [],
            figures=list(self.figures.values()),
            reading=[
                "The model wrote this code: check it before you rely on it.",
                f"Columns: {', '.join(dict.fromkeys(labels)) or 'none by name'}.",
            ],
            notes=notes,
            rows_used=max([result.rows_used, *self._rows_drawn.values()]),
            code=code,
            answer_run=result.run if result.run < len(self.runs) - 1 else None,
        )

    @property
    def _frames(self) -> dict[str, Dataset]:
        return {"df": self.dataset, **self._others}

    @property
    def _numbers_asked(self) -> list[float]:
        return numbers_of(with_digits("\n".join([*self.earlier_questions, self.question])))

    def _traced(self, code: str) -> tuple[ast.Module, Provenance]:
        if not code or len(code) > MAX_CODE:
            raise CodeFailed(f"Give Python code of at most {MAX_CODE:,} characters.")
        self._attempts += 1
        try:
            tree = ast.parse(code)
            self._load(names_needed(tree) & OTHER_TABLES.keys() - self._sources.keys())
            provenance = Provenance(tree, self._sources, self._attempts)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise CodeFailed(f"SyntaxError: {error}") from error
        if provenance.names["df"].origin in (Origin.LITERAL, Origin.INVENTED):
            raise CodeFailed("`df` already holds the real data. Do not make your own.")
        refuse_guessed_states(tree, self.dataset, self.question)
        return tree, provenance

    def _load(self, names: set[str]) -> None:
        """A table is fetched only once code names it, since most questions need none."""
        if not self.read_table:
            return
        for name in sorted(names):
            try:
                self._others[name] = self.read_table(OTHER_TABLES[name])
            except Forbidden as error:
                raise CodeFailed(str(error)) from error
            self.session.add(name, self._others[name].frame)
            self._sources[name] = OTHER_DATA

    def _absent_values(self, tree: ast.Module) -> list[str]:
        found = []
        for dataset, column, value in absent_values(tree, self._frames):
            found.append(" ".join(no_such_value(column, value, dataset)))
            if spelling_key(value) in map(spelling_key, dataset.values(column)):
                raise CodeFailed(found[-1])
        return found

    def _checked_figures(self, outcome: RunResult, code: str) -> dict[str, Figure]:
        """By title: a figure with an earlier one's title is its correction."""
        try:
            figures = [tidy_figure(safe_figure(f), code, self.dataset) for f in outcome.figures]
        except (ValueError, TypeError) as error:
            raise CodeFailed(f"The figure cannot be shown: {error}. Run it all again.") from error
        titled = {f"{f['layout'].get('title')} {place}": f for place, f in enumerate(figures)}
        if len(self.figures | titled) > MAX_FIGURES:
            raise CodeFailed(f"With the earlier ones, there are over {MAX_FIGURES} figures.")
        return titled


def _rows_told(table: list[Row] | None) -> list[str]:
    if table is None:
        return []
    rows = json.dumps(table[:ROWS_SHOWN_TO_MODEL], ensure_ascii=False)
    first = f", of which the first {ROWS_SHOWN_TO_MODEL}" * (len(table) > ROWS_SHOWN_TO_MODEL)
    return [
        f"Result, {len(table)} rows{first}: {rows[:MAX_CODE]}{' (cut)' * (len(rows) > MAX_CODE)}"
    ]
