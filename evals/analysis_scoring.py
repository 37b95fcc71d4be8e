"""Scores a table against a case's expected result. Both Analyze paths and the baseline use it."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from services.exports.reader import read_export

Verdict = Literal["right", "wrong", "declined"]
Table = Sequence[Mapping[str, object]]

TOLERANCE = 0.005
UCI_FILE = Path("uci-incidents/incidents.csv.gz")


@dataclass(frozen=True)
class Case:
    """`expect` has one of: value, percent, pairs, percents, first, cannot (with or_value)."""

    question: str
    expect: dict[str, Any]


def load_cases(folder: Path) -> list[Case]:
    lines = (folder / "cases" / "analysis.jsonl").read_text(encoding="utf-8").splitlines()
    return [Case(**json.loads(line)) for line in lines if line.strip()]


def load_uci(folder: Path) -> pd.DataFrame:
    return read_export(folder / UCI_FILE).frame


def verdict(expect: Mapping[str, Any], answered: bool, table: Table) -> Verdict:
    if not answered:
        return "right" if expect.get("cannot") else "declined"
    if expect.get("cannot"):
        is_right = "or_value" in expect and _is_single(expect["or_value"], table)
    elif "first" in expect:
        is_right = bool(table) and any(_is_label(expect["first"], c) for c in table[0].values())
    elif "pairs" in expect or "percents" in expect:
        is_right = _has_pairs(expect.get("pairs", expect.get("percents")), table, "pairs" in expect)
    else:
        is_right = _is_single(expect.get("value", expect.get("percent")), table, "value" in expect)
    return "right" if is_right else "wrong"


def tally(verdicts: Iterable[Verdict]) -> str:
    counts = Counter(verdicts)
    total = counts.total()
    return ", ".join(
        f"{counts[name]} of {total} {name} ({counts[name] / total:.1%})"
        for name in ("right", "wrong", "declined")
    )


def _numbers(row: Mapping[str, object]) -> list[float]:
    return [c for c in row.values() if isinstance(c, int | float) and not isinstance(c, bool)]


def _is_close(expected: float, found: float, may_be_count: bool) -> bool:
    if may_be_count and expected % 1 == 0:
        return math.isclose(expected, found, abs_tol=1e-6)
    return math.isclose(expected, found, rel_tol=TOLERANCE)


def _is_single(expected: float, table: Table, may_be_count: bool = True) -> bool:
    return len(table) == 1 and any(_is_close(expected, n, may_be_count) for n in _numbers(table[0]))


def _is_label(expected: str, cell: object) -> bool:
    is_date = expected[:4].isdigit() and expected[4:5] in ("", "-")
    return str(cell).startswith(expected) if is_date else str(cell) == expected


def _has_pairs(expected: Mapping[str, float], table: Table, may_be_count: bool) -> bool:
    """Further rows are allowed only for empty values, or if they hold zero or nothing."""
    unmatched = dict(expected)
    for row in table:
        cells = list(row.values())
        label = next((name for name in unmatched if _is_label(name, cells[0])), None)
        if label is not None:
            number = unmatched.pop(label)
            if not any(_is_close(number, found, may_be_count) for found in _numbers(row)):
                return False
        elif cells[0] not in (None, "(empty)") and any(_numbers(row)):
            return False
    return not unmatched
