"""Whatever model code ends in, as a table with its label columns first."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

VALUE = "Value"


def as_table(value: object) -> pd.DataFrame | None:
    if (isinstance(value, dict) and all(map(_is_single, value.values()))) or isinstance(
        value, pd.Index | pd.api.extensions.ExtensionArray
    ):
        value = pd.Series(value)
    elif isinstance(value, list | tuple | np.ndarray) and all(map(_is_single, value)):
        value = pd.Series(list(value))
    elif _is_single(value):
        value = pd.Series([value])
    if isinstance(value, pd.Series):
        value = value.to_frame(VALUE if value.name is None else value.name)
    return _flat(value) if isinstance(value, pd.DataFrame) else None


def table_of_figure(figure: Any) -> pd.DataFrame | None:
    """What a bar, line or pie chart shows. None if only the browser knows, as with bins."""
    parts = []
    for trace in figure.data:
        if trace.type == "pie" and trace.values is not None:
            part = pd.DataFrame({"Label": trace.labels, VALUE: trace.values})
        elif (counted := _counted_labels(trace)) is not None:
            part = counted.value_counts(sort=False).rename_axis("Label").reset_index(name="Count")
        elif trace.type in ("bar", "scatter") and trace.x is not None and trace.y is not None:
            x, y = figure.layout.xaxis.title.text or "x", figure.layout.yaxis.title.text or "y"
            part = pd.DataFrame({x: trace.x, y if y != x else VALUE: trace.y})
            part = part.iloc[:, ::-1] if trace.orientation == "h" else part
        else:
            return None
        if len(figure.data) > 1 and trace.name not in set(part.iloc[:, 0].astype(str)):
            part.insert(1, "Series", trace.name)
        parts.append(part)
    return pd.concat(parts, ignore_index=True) if parts else None


def _counted_labels(trace: Any) -> "pd.Series[Any] | None":
    """The labels of a pie or histogram that leaves the counting to the browser."""
    if trace.type == "pie":
        return pd.Series(trace.labels)
    is_count = trace.type == "histogram" and trace.y is None and not trace.histnorm
    return pd.Series(trace.x) if is_count and types.infer_dtype(trace.x) == "string" else None


def _is_single(value: object) -> bool:
    return isinstance(value, str | int | float | np.generic | date | timedelta | pd.Period)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    is_row_numbers = table.index.names == [None] and types.is_integer_dtype(table.index)
    if isinstance(table.columns, pd.MultiIndex):
        table = table.set_axis([" ".join(map(str, n)).strip() for n in table.columns], axis=1)
    table = table.set_axis(list(table.columns), axis=1)
    table = table.reset_index(drop=is_row_numbers, allow_duplicates=True)
    columns: dict[str, pd.Series[Any]] = {}
    for label, column in table.items():
        name = f"{label} (2)" if str(label) in columns else str(label)
        if types.is_timedelta64_dtype(column):
            name, column = f"{name} (hours)", column.dt.total_seconds() / 3600
        elif isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype | pd.CategoricalDtype):
            column = column.astype(object).map(str, na_action="ignore")
        elif types.infer_dtype(column) == "date":
            column = column.map(date.isoformat, na_action="ignore")
        columns[name] = column
    return pd.DataFrame(columns)
