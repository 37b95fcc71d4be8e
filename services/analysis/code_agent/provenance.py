"""Where a run's result comes from: which rows of the data, or the model's own head.

This follows names through the code, and `trials` then tests what it cannot see. Both are there to
catch a model's honest slips. It is the sandbox that makes code safe.
"""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce
from operator import or_
from typing import TypeGuard

from services.analysis.sandbox.messages import RESULT_NAMES

LIBRARIES = {"pd", "px", "np", "go"}
PRINTING = {"print", "display"}
SAMPLING = {"head", "tail", "sample", "take", "truncate"}
SORTING = {"sort_values", "nlargest", "nsmallest"}
SELECTING = {*SAMPLING, "drop", "dropna", "nlargest", "nsmallest", "query"}
KEEPING_ROWS = {
    *("abs", "assign", "astype", "between", "clip", "copy", "fillna", "isin", "isna", "isnull"),
    *("eq", "ge", "gt", "le", "lt", "ne", "map", "notna", "notnull", "rename", "replace", "round"),
    *("reset_index", "sort_index", "to_dict", "to_frame", "to_list", "to_markdown", "to_numpy"),
    *("to_string", "tolist"),
}
LOOKING_UP = {"join", "map", "merge"}
ALL_ROWS = "all"


class Origin(IntEnum):
    """What is made of several has the highest of their origins."""

    LITERAL = 0
    ROWS = 1
    """Rows of the data, in an order that means nothing."""
    SORTED = 2
    """Rows of which the first few are a ranking."""
    COMPUTED = 3
    SAMPLE = 4
    COMPUTED_FROM_SAMPLE = 5
    INVENTED = 6
    """A table of typed numbers, or random ones. Mixing it with data does not mend it."""


AS_THEY_ARE = (Origin.ROWS, Origin.SORTED, Origin.SAMPLE)


@dataclass(frozen=True)
class Lineage:
    """`selections` name the places in the code that picked the rows behind a value."""

    origin: Origin = Origin.LITERAL
    selections: frozenset[str] = frozenset()
    has_typed_numbers: bool = False
    """In a list or a dict."""

    def __or__(self, other: "Lineage") -> "Lineage":
        return Lineage(
            max(self.origin, other.origin),
            self.selections | other.selections,
            self.has_typed_numbers or other.has_typed_numbers,
        )

    @property
    def computed(self) -> "Lineage":
        if self.origin == Origin.SAMPLE:
            return replace(self, origin=Origin.COMPUTED_FROM_SAMPLE)
        return replace(self, origin=Origin.COMPUTED) if self.origin in AS_THEY_ARE else self


TYPED, DATA = Lineage(), Lineage(Origin.ROWS, frozenset([ALL_ROWS]))
OTHER_DATA = Lineage(Origin.ROWS)  # With no selections, since only the rows of `df` are counted.


class Provenance:
    """Of one run, given the source of each name that earlier runs have left."""

    def __init__(self, tree: ast.Module, names: Mapping[str, Lineage], run: int = 0) -> None:
        self.names = dict(names)
        self.selections: dict[ast.AST, str] = {}
        self._run = run
        self._kept: set[str] = set()
        self._printed: list[tuple[bool, Lineage]] = []
        self._follow(tree.body, TYPED)
        shown = [self.names[name] for name in self._kept]
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr) and not _is_print(last.value):
            shown.append(self._source(last.value))
        # As in the worker, a printed value goes before a printed text.
        printed = [source for _, source in sorted(self._printed, key=lambda each: each[0])]
        self.results = set(shown or printed[-1:] or [self._source(tree)])
        self.prints_only_data = all(source.origin < Origin.SAMPLE for source in printed)

    def _follow(self, statements: Iterable[ast.AST], context: Lineage) -> None:
        """`context` is the source of the loops and conditions that the statements stand in."""
        for step in statements:
            if isinstance(step, ast.FunctionDef | ast.ClassDef):
                self.names[step.name] = self._source(step)
            elif isinstance(step, ast.Assign | ast.AnnAssign | ast.AugAssign) and step.value:
                self._assign(step, step.value, context)
            elif isinstance(step, ast.Expr):
                self._evaluate(step.value, context)
            else:
                parts = list(ast.iter_child_nodes(step))
                inner = (
                    context | self._joint(p for p in parts if isinstance(p, ast.expr))
                ).computed
                if isinstance(step, ast.For):
                    self.names |= dict.fromkeys(_names_in(step.target), inner)
                # What is set when the work has failed depends on that work.
                if isinstance(step, ast.ExceptHandler):
                    inner |= DATA.computed
                self._follow((part for part in parts if not isinstance(part, ast.expr)), inner)

    def _assign(
        self, step: ast.Assign | ast.AnnAssign | ast.AugAssign, value: ast.expr, context: Lineage
    ) -> None:
        source = context | self._source(value)
        for target in step.targets if isinstance(step, ast.Assign) else [step.target]:
            if isinstance(step, ast.AugAssign) or isinstance(target, ast.Subscript | ast.Attribute):
                self._change(target, source | self._source(target))
                continue
            for name in _names_in(target):
                self.names[name] = source
                if name in RESULT_NAMES or _is_figure(value):
                    self._kept.add(name)

    def _evaluate(self, value: ast.expr, context: Lineage) -> None:
        if not isinstance(value, ast.Call):
            return
        if _is_print(value):
            is_heading = all(isinstance(getattr(each, "value", None), str) for each in value.args)
            is_text = is_heading or isinstance(value.args[-1], ast.JoinedStr)
            if context.origin or not is_heading or not self._printed:
                self._printed.append((not is_text, context | self._joint(value.args)))
        elif isinstance(value.func, ast.Attribute):
            source, name = context | self._source(value), _root(value)
            if value.func.attr == "show":
                self.names[name := f"figure at {value.lineno}"] = source
                self._kept.add(name)
            elif _is_in_place(value) and value.func.attr in SORTING | SELECTING:
                self.names[name] = source
            elif self.names.get(name, TYPED).origin not in AS_THEY_ARE:
                self._change(value, source)

    def _change(self, part: ast.expr, source: Lineage) -> None:
        """A list, a dict or a figure is filled. Rows that get a new column are still rows."""
        name = _root(part)
        is_rows = self.names.get(name, TYPED).origin in (Origin.ROWS, Origin.SORTED)
        if name not in LIBRARIES and (not is_rows or source.origin >= Origin.SAMPLE):
            self.names[name] = source

    def _joint(self, nodes: Iterable[ast.AST]) -> Lineage:
        return reduce(or_, map(self._source, nodes), TYPED)

    def _source(self, node: ast.AST) -> Lineage:
        if "random" in (getattr(node, "id", ""), getattr(node, "attr", "")):
            return Lineage(Origin.INVENTED)
        if isinstance(node, ast.Name):
            return self.names.get(node.id, TYPED)
        if isinstance(node, ast.Subscript):
            return self._of_subscript(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            return self._of_method(node, node.func)
        whole = self._joint(ast.iter_child_nodes(node))
        if any(is_number(item) and item.value for item in _items(node)):
            whole |= Lineage(has_typed_numbers=True)
        is_summary = getattr(node, "attr", "") in {"columns", "dtypes", "shape", "size"}
        return whole.computed if is_summary or isinstance(node, ast.Call) else whole

    def _of_method(self, call: ast.Call, method: ast.Attribute) -> Lineage:
        name, owner = method.attr, self._source(method)
        if name in ("DataFrame", "Series"):
            return self._of_new_table(call)
        arguments = self._joint([*call.args, *call.keywords])
        if name in LOOKING_UP and arguments.origin == Origin.INVENTED and owner.origin:
            arguments = TYPED  # Such as a target for each priority.
        if owner.origin not in AS_THEY_ARE or arguments.origin >= Origin.SAMPLE:
            return (owner | arguments).computed
        is_unsorted = owner.origin == Origin.ROWS or name == "sample"
        if name in SAMPLING and is_unsorted:
            owner = replace(owner, origin=Origin.SAMPLE)
        elif name in SORTING:
            owner |= Lineage(Origin.SORTED)
        if name in SELECTING:
            return self._selected(call, owner)
        if name in KEEPING_ROWS | SORTING or getattr(method.value, "attr", "") in ("dt", "str"):
            return owner
        return (owner | arguments).computed

    def _of_new_table(self, call: ast.Call) -> Lineage:
        """Real column names, or real labels, do not make its contents real."""
        data = call.args[:1] or [each.value for each in call.keywords if each.arg == "data"]
        source = self._joint(data).computed
        is_invented = source.has_typed_numbers and not source.origin
        return Lineage(Origin.INVENTED) if is_invented else source

    def _of_subscript(self, node: ast.Subscript) -> Lineage:
        owner, key = self._source(node.value), self._source(node.slice)
        if owner.origin not in AS_THEY_ARE or key.origin >= Origin.SAMPLE:
            return owner | key
        is_column = isinstance(getattr(node.slice, "value", None), str)
        is_read = isinstance(node.ctx, ast.Load)
        if is_column or getattr(node.value, "attr", "") == "str" or not is_read:
            return owner
        rows = (
            next(iter(node.slice.elts), None) if isinstance(node.slice, ast.Tuple) else node.slice
        )
        is_cut = isinstance(rows, ast.Slice) and bool(rows.lower or rows.upper)
        is_cut = is_cut or any(map(is_number, _items(rows)))
        is_thinned = isinstance(rows, ast.Slice) and rows.step
        is_sample = is_thinned or (is_cut and owner.origin == Origin.ROWS)
        return self._selected(node, replace(owner, origin=Origin.SAMPLE) if is_sample else owner)

    def _selected(self, node: ast.AST, owner: Lineage) -> Lineage:
        if not owner.selections:
            return Lineage(owner.origin)
        name = self.selections.setdefault(node, f"{self._run}.{len(self.selections)}")
        return Lineage(owner.origin, frozenset([name]))


def is_number(node: ast.AST) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _is_in_place(node: ast.AST) -> bool:
    keywords = node.keywords if isinstance(node, ast.Call) else []
    return any(each.arg == "inplace" and getattr(each.value, "value", True) for each in keywords)


def _root(node: ast.expr) -> str:
    """The name that a chain of attributes, items and calls starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _items(node: ast.AST | None) -> Sequence[ast.expr]:
    return node.values if isinstance(node, ast.Dict) else getattr(node, "elts", [])


def _names_in(target: ast.expr) -> list[str]:
    return [node.id for node in ast.walk(target) if isinstance(node, ast.Name)]


def _is_print(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in PRINTING


def _is_figure(node: ast.expr) -> bool:
    """Plotly Express makes figures with its own functions, and lists of colours deeper down."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    maker = getattr(node.func.value, "id", "")
    return maker == "px" or node.func.attr == "Figure" or _is_figure(node.func.value)
