"""A worker's Python shell: LangChain's REPL tool, and what each run leaves to be shown."""

import ast
import io
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px
import plotly.graph_objects as go
import plotly.io as pio

from services.analysis.frames import figure_json, table_rows
from services.analysis.sandbox.charts import keep_durations, make_drawable
from services.analysis.sandbox.messages import (
    MAX_FIGURES,
    MAX_PRINTED,
    MAX_ROWS,
    RESULT_NAMES,
    RunResult,
)
from services.analysis.sandbox.selections import NOTE, Selections
from services.analysis.sandbox.tables import as_table, table_of_figure

with warnings.catch_warnings(action="ignore"):  # It announces that it is being sunset.
    from langchain_experimental.tools.python.tool import PythonAstREPLTool

LAST_VALUE = "_last_value"
FINISHED = object()
PRINTS_KEPT = 100

# Streamlit, or the report, gives a figure its look.
pio.templates.default = "none"
keep_durations()


class _Output(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(MAX_PRINTED + 1 - self.tell(), 0)])
        return len(text)


class Repl:
    """Never make one outside a worker: it runs whatever it is given."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._shown: list[Any] = []
        self._names: dict[str, Any] = {"df": frame, "pd": pd, "px": px, "np": np, "go": go}
        self._names |= {"print": self._print, "display": self._print, "_finished": FINISHED}
        self._selections = Selections(len(frame))
        self._names |= {"__name__": "__main__", NOTE: self._selections.note}
        self._tool = PythonAstREPLTool(sanitize_input=False)
        # With two scopes, as the tool has them, a function could not see a top-level name.
        self._tool.globals = self._tool.locals = self._names

    def define(self, name: str, frame: pd.DataFrame) -> None:
        self._names[name] = frame

    def run(self, code: str, selections: Sequence[str] = ()) -> RunResult:
        pio.show = lambda figure, *_, **__: self._shown.append(figure)
        before, output = dict(self._names), _Output()
        self._shown.clear()
        try:
            with redirect_stdout(output):
                ending = self._tool._run(_keeping_last_value(code))
                if ending is FINISHED:
                    rows = {"rows_selected": self._selections.count(selections)}
                    return self._outcome(before, output).model_copy(update=rows)
        except (Exception, SystemExit) as error:
            ending = f"{type(error).__name__}: {error}"
        # The reply shows only the code that worked, so the rest must leave no names behind.
        self._names.clear()
        self._names.update(before)
        return RunResult(printed=_text_of(output), error=str(ending)[:MAX_PRINTED])

    def _print(self, *values: object, **options: Any) -> None:
        self._shown += values
        # Only the last few can be the result, but every figure is shown.
        older = self._shown[:-PRINTS_KEPT]
        self._shown[: len(older)] = [each for each in older if isinstance(each, go.Figure)]
        print(*(value for value in values if not isinstance(value, go.Figure)), **options)

    def _outcome(self, before: dict[str, Any], output: _Output) -> RunResult:
        last = self._names.pop(LAST_VALUE, None)
        made = {name: value for name, value in self._names.items() if before.get(name) is not value}
        seen = [*self._shown, *made.values(), *(last if isinstance(last, list | tuple) else [last])]
        figures = list({id(each): each for each in seen if isinstance(each, go.Figure)}.values())
        for figure in figures:
            make_drawable(figure)
        # Beside a chart, only a table that is named or given last is taken to be the chart's.
        printed = [] if figures else reversed(self._shown)
        values = [last, *(made.get(name) for name in RESULT_NAMES), *printed]
        values.sort(key=lambda value: isinstance(value, str))
        table = next((found for found in map(as_table, values) if found is not None), None)
        if table is None and figures:
            table = table_of_figure(figures[0])
        if table is not None and len(table) > MAX_ROWS:
            raise ValueError(f"the result has over {MAX_ROWS:,} rows; summarise or filter it")
        if len(figures) > MAX_FIGURES:
            raise ValueError(f"there are over {MAX_FIGURES} figures")
        return RunResult(
            printed=_text_of(output),
            table=None if table is None else table_rows(table),
            figures=[figure_json(figure) for figure in figures],
        )


def _keeping_last_value(code: str) -> str:
    """The tool runs a last line twice if it raises, so it is given a harmless one."""
    tree = ast.parse(code)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.Assign([ast.Name(LAST_VALUE)], last.value, lineno=last.lineno)
    return f"{ast.unparse(tree)}\n_finished"


def _text_of(output: _Output) -> str:
    text = output.getvalue().encode(errors="replace").decode()
    return text if len(text) <= MAX_PRINTED else f"{text[:MAX_PRINTED]}\n(cut here)"
