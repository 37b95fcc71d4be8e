"""Where a run's result comes from: all of the data, its first few rows, or the model's own head.

This follows names through the code to catch a model's honest slips. It is the sandbox, not this,
that makes code safe.
"""

import ast
from collections.abc import Iterable, Mapping
from enum import IntEnum

LIBRARIES = {"pd", "px", "np", "go"}
PRINTING = {"print", "display"}
RESULT_NAMES = {"table", "result"}
SAMPLING = {"head", "tail", "sample"}
KEEPING_ROWS = {
    *("assign", "astype", "copy", "drop", "dropna", "fillna", "query", "rename", "reset_index"),
    *("to_dict", "to_frame", "to_list", "to_markdown", "to_string", "tolist"),
}


class Origin(IntEnum):
    """What is made of several has the highest of their origins."""

    LITERAL = 0
    ROWS = 1
    """Rows of the data, in an order that means nothing."""
    COMPUTED = 2
    """Also rows that were sorted, of which the first few are a ranking."""
    SAMPLE = 3
    COMPUTED_FROM_SAMPLE = 4


class Provenance:
    """Of one run, given the origin of each name that earlier runs have left."""

    def __init__(self, tree: ast.Module, names: Mapping[str, Origin]) -> None:
        self.names = dict(names)
        self._kept: set[str] = set()
        self._printed: list[Origin] = []
        self._follow(tree.body, Origin.LITERAL)
        shown = [self.names[name] for name in self._kept]
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr) and not _is_print(last.value):
            shown.append(self._origin(last.value))
        self.results = set(shown or self._printed[-1:] or [self._origin(tree)])

    def _follow(self, statements: Iterable[ast.AST], context: Origin) -> None:
        """`context` is the origin of the loops and conditions that the statements stand in."""
        for step in statements:
            if isinstance(step, ast.FunctionDef | ast.ClassDef):
                self.names[step.name] = self._origin(step)
            elif isinstance(step, ast.Assign | ast.AnnAssign | ast.AugAssign) and step.value:
                self._assign(step, step.value, context)
            elif isinstance(step, ast.Expr):
                self._evaluate(step.value, context)
            else:
                parts = list(ast.iter_child_nodes(step))
                heads = [self._origin(part) for part in parts if isinstance(part, ast.expr)]
                inner = _computed(max([context, *heads]))
                if isinstance(step, ast.For):
                    self.names |= dict.fromkeys(_names_in(step.target), inner)
                # What is set when the work has failed depends on that work.
                if isinstance(step, ast.ExceptHandler):
                    inner = max(inner, Origin.COMPUTED)
                self._follow((part for part in parts if not isinstance(part, ast.expr)), inner)

    def _assign(
        self, step: ast.Assign | ast.AnnAssign | ast.AugAssign, value: ast.expr, context: Origin
    ) -> None:
        origin = max(context, self._origin(value))
        for target in step.targets if isinstance(step, ast.Assign) else [step.target]:
            if isinstance(step, ast.AugAssign) or isinstance(target, ast.Subscript | ast.Attribute):
                self._change(target, max(origin, self._origin(target)))
                continue
            for name in _names_in(target):
                self.names[name] = origin
                if name in RESULT_NAMES or _is_figure(value):
                    self._kept.add(name)

    def _evaluate(self, value: ast.expr, context: Origin) -> None:
        if not isinstance(value, ast.Call):
            return
        if _is_print(value):
            is_heading = all(isinstance(getattr(each, "value", None), str) for each in value.args)
            if context or not is_heading:
                self._printed.append(max([context, *map(self._origin, value.args)]))
            elif not self._printed:
                self._printed.append(Origin.LITERAL)
        elif isinstance(value.func, ast.Attribute):
            origin = max(context, self._origin(value))
            in_place = any(keyword.arg == "inplace" for keyword in value.keywords)
            if value.func.attr == "show":
                name = f"figure at {value.lineno}"
                self.names[name] = origin
                self._kept.add(name)
            elif in_place and value.func.attr.startswith("sort"):
                self.names[_root(value)] = origin
            elif self.names.get(_root(value), Origin.LITERAL) == Origin.LITERAL:
                self._change(value, origin)

    def _change(self, part: ast.expr, origin: Origin) -> None:
        """A list, a dict or a figure is filled. Rows that get a new column are still rows."""
        name = _root(part)
        if name not in LIBRARIES and (
            self.names.get(name) != Origin.ROWS or origin >= Origin.SAMPLE
        ):
            self.names[name] = origin

    def _origin(self, node: ast.AST) -> Origin:
        if isinstance(node, ast.Name):
            return self.names.get(node.id, Origin.LITERAL)
        whole = max(map(self._origin, ast.iter_child_nodes(node)), default=Origin.LITERAL)
        if isinstance(node, ast.Attribute):
            is_summary = node.attr in {"str", "columns", "shape", "size"}
            return _computed(whole) if is_summary else whole
        if isinstance(node, ast.Subscript):
            return self._of_selection(node, whole)
        if isinstance(node, ast.Call):
            method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
            if method in SAMPLING and self._origin(node.func) in {Origin.ROWS, Origin.SAMPLE}:
                return Origin.SAMPLE
            if method in KEEPING_ROWS and whole <= Origin.COMPUTED:
                return self._origin(node.func) or whole
            return whole if method in KEEPING_ROWS else _computed(whole)
        return whole

    def _of_selection(self, node: ast.Subscript, whole: Origin) -> Origin:
        if self._origin(node.value) != Origin.ROWS:
            return whole
        rows = (
            next(iter(node.slice.elts), None) if isinstance(node.slice, ast.Tuple) else node.slice
        )
        if isinstance(rows, ast.Slice) and (rows.lower or rows.upper or rows.step):
            return Origin.SAMPLE
        return whole if whole >= Origin.SAMPLE else Origin.ROWS


def _computed(origin: Origin) -> Origin:
    changed = {Origin.ROWS: Origin.COMPUTED, Origin.SAMPLE: Origin.COMPUTED_FROM_SAMPLE}
    return changed.get(origin, origin)


def _root(node: ast.expr) -> str:
    """The name that a chain of attributes, items and calls starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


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
