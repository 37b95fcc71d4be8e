"""Runs the code again on changed data, to see what its numbers really depend on.

A number was typed if it is still there with no rows, or if it follows a change to one in the code.
A typed number is a factor if the result grows with it beyond all bounds, as none does with a limit.
With the rows reversed, a number that changes rests on the rows that happened to come first.
"""

import ast
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import cast

from services.analysis.code_agent.provenance import is_number
from services.analysis.code_agent.quantities import NUMBER
from services.analysis.code_agent.results import is_amount
from services.analysis.sandbox.messages import RunResult
from services.analysis.sandbox.session import Session

MARK = 2**-10  # Added to a typed number, to know it again in the result.
STRETCH, RUNAWAY = 1e12, 1e7
# Between lengths of time, and to percentages and thousands.
CONVERSIONS = {
    *(1, 7, 12, 24, 30, 30.4, 30.44, 52, 60, 168, 365, 365.25, 1440, 3600, 86400, 604800),
    *(100, 1e3, 1e6, 1e9),
}
ARITHMETIC = {"add", "sub", "subtract", "mul", "multiply", "div", "divide", "truediv"}
CLOCK = re.compile(r"\b(now|today|utcnow)\b")


@dataclass
class Trials:
    """Of `result`, which the last of `runs` gave. A trial in which the code fails shows nothing."""

    session: Session
    runs: Sequence[str]
    result: RunResult
    allowed: Collection[float]
    """The numbers that the user gave."""

    def typed_number(self) -> float | None:
        """A number in the result that does not come from the data. Zero may fill a gap."""
        real = numbers_in(self.result)
        if not any(real):
            return None
        on_nothing = self.session.trial(self.runs, "empty")
        # A rate may well be 100 with no rows, but a count has had something added.
        are_counts = all(isinstance(number, int) for number in real)
        left = (n for n in numbers_in(on_nothing) if n and n not in self.allowed)
        found = next((number for number in left if are_counts or number in real), None)
        return found or self._copied_number(set(real) - {0, *self.allowed})

    def typed_factor(self) -> float | None:
        """A number that the code calculates with, such as a cost for each ticket."""
        largest = max(map(abs, numbers_in(self.result)), default=0)
        trees = [ast.parse(run) for run in self.runs]
        for node in self._unexplained(trees) if largest else ():
            number = cast(float, node.value)
            for stretched in (number * STRETCH, number / STRETCH):
                if any(abs(n) > largest * RUNAWAY for n in self._with(node, stretched, trees)):
                    return number
        return None

    def may_have_typed_factor(self) -> bool:
        return bool(self._unexplained([ast.parse(run) for run in self.runs]))

    def depends_on_order(self) -> bool:
        backwards = self.session.trial(self.runs, "reversed")
        # Sorted, since labels that tie may swap places.
        real, other = (sorted(numbers_in(each)) for each in (self.result, backwards))
        # Time goes on between two runs, and can tip a rounded age.
        slack = {"rel_tol": 0.01, "abs_tol": 0.11} if CLOCK.search("\n".join(self.runs)) else {}
        return not backwards.error and not (
            len(real) == len(other)
            and all(
                a == b or (isinstance(a, float) and math.isclose(a, b, **slack))
                for a, b in zip(real, other, strict=True)
            )
        )

    def _unexplained(self, trees: list[ast.Module]) -> list[ast.Constant]:
        # "20% more" is written as 0.2 or 1.2, and "90 minutes" as 1.5.
        forms = (
            (n, n / 100, 1 + n / 100, 1 - n / 100, n / 60, n * 60, n * 24) for n in self.allowed
        )
        known = [0, *CONVERSIONS, *chain(*forms)]
        return [
            node
            for node in _operands(trees)
            if not any(math.isclose(cast(float, node.value), each) for each in known)
        ]

    def _copied_number(self, suspects: set[float]) -> float | None:
        """Each row is there twice, so that no sum of typed ones can equal the marked number."""
        trees = [ast.parse(run) for run in self.runs]
        for node in (node for tree in trees for node in ast.walk(tree) if is_number(node)):
            number = cast(float, node.value)
            if number in suspects and number + MARK in self._with(node, number + MARK, trees):
                return number
        return None

    def _with(self, node: ast.Constant, number: float, trees: list[ast.Module]) -> list[float]:
        """The result's numbers, with another number in the place of `node`."""
        typed, node.value = node.value, number
        runs = [ast.unparse(tree) for tree in trees]
        node.value = typed
        return numbers_in(self.session.trial(runs, "doubled"))


def _operands(trees: list[ast.Module]) -> list[ast.Constant]:
    """The numbers that stand in arithmetic or in a dict, themselves or by a name."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    used: list[ast.expr] = []
    for node in nodes:
        match node:
            case ast.BinOp(op=op) if not isinstance(op, ast.Pow):
                used += [node.left, node.right]
            case ast.AugAssign():
                used.append(node.value)
            case ast.Call(func=ast.Attribute(attr=name)) if name in ARITHMETIC:
                used += node.args
            case ast.Dict():  # A priority's own rank is no invention: {"4 - Low": 4}.
                for key, value in zip(node.keys, node.values, strict=True):
                    if key and ast.unparse(value) not in NUMBER.findall(ast.unparse(key)):
                        used.append(value)
    names = {node.id for node in used if isinstance(node, ast.Name)}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if name in names:
                used.append(node.value)
    return [node for node in used if is_number(node)]


def numbers_in(result: RunResult) -> list[float]:
    return [cell for cell in _measures(result) if is_amount(cell)]


def _measures(result: RunResult) -> Iterator[object]:
    """Without the labels, which may be numbers that are rightly typed, such as hours."""
    table = result.table or []
    for row in table:
        yield from list(row.values())[len(table) > 1 and len(row) > 1 :]
    for figure in result.figures:
        for trace in figure["data"]:
            for key in ("x" if trace.get("orientation") == "h" else "y", "values", "value"):
                yield from trace[key] if isinstance(trace.get(key), list) else [trace.get(key)]
