"""The pandas code of a plan. It reads `df` and leaves `rows`, `data` and `table`.

A share also leaves `of`, the number of rows that each percentage is of.

Names and values enter only through `literal`, and comments are fixed text, so nothing that a user,
a model or the data wrote can become code.
"""

from services.analysis.compiler.conditions import (
    all_of,
    condition_code,
    frame_code,
    limits_code,
    listing,
    selection,
)
from services.analysis.compiler.keys import Key, keys_of, period_code, unused
from services.analysis.dataset import Dataset
from services.analysis.fields import EMPTY_LABEL, literal
from services.analysis.plan import HOURS_IN, Plan
from services.analysis.wording import fields_of, value_label
from services.servicenow.filters import Range

IMPORTS = "import pandas as pd"
ADDITIVE = ("count", "distinct", "sum", "backlog")  # No rows means zero, rather than no value.


class TableCode:
    """`keys` are the label columns of the finished table, and `value` is its number column."""

    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        self.plan = plan
        self.dataset = dataset
        self.keys = keys_of(plan, dataset)
        self.grouped_by = list(self.keys)
        self.value = unused(value_label(plan, dataset), self.keys)
        self._value = literal(self.value)
        self._lines = [IMPORTS, ""]
        self._is_backlog = plan.measure.kind == "backlog"
        self._is_versus = bool(plan.bucket and plan.bucket.versus)
        self._is_of_total = plan.measure.kind == "share" and not plan.measure.where
        self.has_counts = plan.measure.kind == "share" and not plan.across
        self._of = literal(unused(f"{self.value} of", self.keys))
        self.keeps_empty_labels = not (plan.is_ranked or plan.having) and not (
            plan.across and not plan.bucket
        )
        if plan.measure.kind == "list":
            self._add(*listing(plan, dataset))
            return
        rest = plan.replace(filters=plan.row_filters)
        self._add(*selection(rest, dataset, fields_of(plan.replace(filters=[]), dataset)))
        if plan.has_two_times:
            self._count_at_two_times()
        else:
            self._derive()
        if not self.keys:
            self._add(f"table = pd.DataFrame({{{self._value}: [{self._measure('data')}]}})")
            self._add(*[f"of = data[{self._value}].count()"] * self.has_counts)
            return
        self._aggregate()
        self._fill()
        self._summarise()
        self._rank_groups()
        self._label()
        self._sort()
        self._add(*[f"of = table.pop({self._of})"] * self.has_counts)
        if self.has_counts and plan.measure.shows_counts:
            part, whole = (literal(unused(name, self.keys)) for name in ("Count", "Out of"))
            self._add(f'table[{part}] = (table[{self._value}] * of / 100).round().astype("Int64")')
            self._add(f'table[{whole}] = of.astype("Int64")')

    @property
    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    def _add(self, *lines: str) -> None:
        self._lines += lines

    def _derive(self) -> None:
        columns = {key.label: key.value for key in self.keys}
        if measured := self._measured():
            columns[self.value] = measured
        self._add(f"data = {frame_code(columns)}" if columns else "data = rows")

    def _count_at_two_times(self) -> None:
        """Leaves the rows in `first` and `second`, and their counts in `data`."""
        bucket, time = self.plan.bucket, self.keys[0]
        assert bucket
        groups = self.keys[2:] if bucket.versus else self.keys[1:]
        second = self.dataset.field(bucket.versus or "left_backlog")
        for name, field in (("first", time.field), ("second", second)):
            columns = {time.label: period_code(field, bucket.unit, self.dataset)}
            self._add(f"{name} = {frame_code(columns | {key.label: key.value for key in groups})}")
            periods = [f.model_copy(update={"field": field.name}) for f in self.plan.axis_filters]
            if periods and bucket.versus:
                self._add(f"{name} = {name}[{all_of(periods, self.dataset, 'rows')}]")
            counts = _counts(name, [time, *groups], dropna=False)
            self._add(f"{name}_counts = {counts}.reset_index(name={self._value})")
            if bucket.versus:
                self._add(f"{name}_counts[{self.keys[1].column}] = {literal(field.label)}")
        if self._is_backlog:
            self._add("# An incident adds one when it is opened, and takes one away when it ends.")
            self._add(f"second_counts[{self._value}] *= -1")
        self._add(f"data = pd.concat([first_counts, second_counts]).dropna(subset={time.column})")

    def _measured(self) -> str:
        measure = self.plan.measure
        if measure.where:
            parts = [condition_code(part, self.dataset, "rows") for part in measure.where]
            code = f'({" & ".join(parts)}).astype("float64")'
            for part in measure.where:
                if isinstance(part, Range) and not part.negate:
                    code += f".where({self.dataset.field(part.field).code('rows')}.notna())"
            return f"100 * {code}"
        if not measure.field or measure.kind in ("count", "share"):
            return ""
        field = self.dataset.field(measure.field)
        if not field.unit or measure.unit in (None, field.unit):
            return field.code("rows")
        ratio = HOURS_IN[field.unit] / HOURS_IN[measure.unit or field.unit]
        scale = f"* {round(ratio)}" if ratio > 1 else f"/ {round(1 / ratio)}"
        return f"{field.code('rows')} {scale}"

    def _measure(self, of: str) -> str:
        measure = self.plan.measure
        if self.plan.has_two_times:
            return f"{of}[{self._value}].sum()"
        if measure.kind == "count" or self._is_of_total:
            return "len(data)" if of == "data" else f"{of}.size()"
        method = {
            "distinct": "nunique()",
            "share": "mean()",
            "percentile": f"quantile({literal(round((measure.percentile or 0) / 100, 12))})",
        }.get(measure.kind, f"{measure.kind}()")
        return f"{of}[{self._value}].{method}"

    def _aggregate(self) -> None:
        dropna = not self.keeps_empty_labels
        groups = f"data.groupby({_columns(self.keys)}, {dropna=}, observed=True)"
        if self.has_counts and not self._is_of_total:
            self._add(f"groups = {groups}[{self._value}]")
            self._add(f"table = groups.mean().reset_index(name={self._value})")
            self._add(f"table[{self._of}] = groups.count().to_numpy()")
            return
        result = self._measure(groups)
        if result.endswith(".size()"):
            result = _counts("data", self.keys, dropna)
        self._add(f"table = {result}.reset_index(name={self._value})")
        if self._is_of_total:
            whole = "len(data)"
            if len(self.keys) > 1:
                first = f"table.groupby({self.keys[0].column}, dropna=False, observed=True)"
                whole = f'{first}[{self._value}].transform("sum")'
            self._add(*[f"table[{self._of}] = {whole}"] * self.has_counts)
            self._add(f"table[{self._value}] = 100 * table[{self._value}] / {whole}")

    def _fill(self) -> None:
        key, *others = self.keys
        if not key.every_label:
            return
        self._add("", "# Show what has no rows too.")
        self._add(f"grid = pd.DataFrame({{{key.column}: {key.every_label}}})")
        if self._is_backlog and self.plan.axis_filters:
            self._add(f"earlier = table[[{key.column}]].drop_duplicates()")
            self._add(f'asked, grid = grid[{key.column}], grid.merge(earlier, how="outer")')
        if self._is_versus:
            series, *others = others
            events = f"pd.DataFrame({{{series.column}: {literal(series.order)}}})"
            self._add(f'grid = grid.merge({events}, how="cross")')
        if others:
            self._add(
                f'grid = grid.merge(table[{_columns(others)}].drop_duplicates(), how="cross")'
            )
        keeps_empty = not key.unit and self.keeps_empty_labels and self.dataset.empties(key.field)
        self._add(f'table = grid.merge(table, how="{"outer" if keeps_empty else "left"}")')
        kind = self.plan.measure.kind
        if kind in ADDITIVE or self._is_of_total:
            whole = "" if kind in ("sum", "share") else '.astype("int64")'
            self._add(f"table[{self._value}] = table[{self._value}].fillna(0){whole}")
        if self._is_backlog:
            within = f".groupby({_columns(others)}, dropna=False, observed=True)" if others else ""
            self._add(f"table[{self._value}] = table{within}[{self._value}].cumsum()")
            if self.plan.axis_filters:
                self._add(f"table = table[table[{key.column}].isin(asked)].copy()")

    def _summarise(self) -> None:
        if self.plan.having:
            self._add(
                f"table = table[{limits_code(self.plan.having, f'table[{self._value}]')}].copy()"
            )
        if across := self.plan.across:
            self.keys = self.keys[1:] if self.plan.bucket else self.keys[:-1]
            if self.keys:
                groups = f"table.groupby({_columns(self.keys)}, dropna=False, observed=True)"
                self._add(f"table = {groups}[{self._value}].{across}().reset_index()")
            else:
                self._add(
                    f"table = pd.DataFrame({{{self._value}: [table[{self._value}].{across}()]}})"
                )

    def _ranked_key(self) -> Key:
        return self.grouped_by[-len(self.plan.groups)]

    def _rank_groups(self) -> None:
        """With several keys, the top groups are those that lead over all of their rows."""
        if self.plan.top and len(self.keys) > 1 and not self.plan.top_within:
            column = self._ranked_key().column
            end = "nsmallest" if self.plan.sort == "ascending" else "nlargest"
            overall = self._measure(f"data.groupby({column}, observed=True)")
            self._add(f"leaders = {overall}.{end}({self.plan.top}).index")
            self._add(f"table = table[table[{column}].isin(leaders)].copy()")

    def _label(self) -> None:
        for key in self.keys:
            chain = key.to_label
            if key.field.kind in ("number", "flag") or self._shows_empty(key):
                chain += '.astype("string")'
            if self._shows_empty(key):
                chain += f".fillna({literal(EMPTY_LABEL)})"
            if chain:
                self._add(f"table[{key.column}] = table[{key.column}]{chain}")

    def _shows_empty(self, key: Key) -> bool:
        is_label = key.field.kind != "time"
        return is_label and self.keeps_empty_labels and self.dataset.empties(key.field) > 0

    def _sort(self) -> None:
        plan, keys = self.plan, self.keys
        has_time = any(key.unit for key in keys)
        by_value = (
            f'sort_values({self._value}, ascending={plan.sort == "ascending"}, kind="stable")'
        )
        if keys and plan.is_ranked and (len(keys) == 1 or plan.top_within or not has_time):
            self._add(f"table = table.dropna(subset={self._value}).{by_value}")
            keys = [key for key in keys if key != self._ranked_key()] if plan.top_within else []
            if plan.top_within:
                self._add(f"table = table.groupby({_columns(keys)}).head({plan.top})")
            elif plan.top and len(self.keys) == 1:
                self._add(f"table = table.head({plan.top})")
        for key in reversed(keys):
            if key.order:
                self._order(key)
            elif len(self.keys) > 1 or key.unit:
                self._add(f'table = table.sort_values({key.column}, kind="stable")')
            else:
                self._add(f"table = table.{by_value}")
                if self._shows_empty(key):
                    last = f"key=lambda labels: labels == {literal(EMPTY_LABEL)}"
                    self._add(f'table = table.sort_values({key.column}, {last}, kind="stable")')

    def _order(self, key: Key) -> None:
        self._add(
            f"order = {literal([*(key.order or [])] + [EMPTY_LABEL] * self._shows_empty(key))}"
        )
        by_order = "key=lambda labels: labels.map(order.index)"
        self._add(f'table = table.sort_values({key.column}, {by_order}, kind="stable")')


def _columns(keys: list[Key]) -> str:
    return literal([key.label for key in keys])


def _counts(frame: str, keys: list[Key], dropna: bool) -> str:
    if len(keys) == 1:  # Twice as fast as grouping.
        return f"{frame}[{keys[0].column}].value_counts({dropna=}).sort_index()"
    return f"{frame}.groupby({_columns(keys)}, {dropna=}, observed=True).size()"
