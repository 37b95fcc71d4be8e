"""Checks each number in the model's words against the results of the turn.

A number may be quoted from a result, or be one step of arithmetic away. Among all the pairs of a
table's cells almost any small number can be found, so the step must start from what the sentence,
or the one before it, is about: the numbers that it gives, the rows that it names, and the totals.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, permutations, product

from services.analysis.code_agent.quantities import (
    DATE,
    Kind,
    Quantity,
    numbers_of,
    quantities_in,
)
from services.analysis.code_agent.results import (
    ROWS_SHOWN_TO_MODEL,
    Result,
    is_amount,
    is_named,
    numbers_in_column,
    words_said,
)
from services.analysis.events import Row

SENTENCE_END = re.compile(r"(?<=[.!?]) |\n")
LIST_NUMBER = re.compile(r"^ {0,8}\d\d?[.)] ", re.MULTILINE)
FEW_ROWS = 2  # A sentence is about these, whether it names them or not.
TIME_FACTORS = (7, 24, 60)


@dataclass(frozen=True)
class Operands:
    """Numbers that can be compared with each other, and the sums that they may be part of."""

    peers: Sequence[float]
    wholes: Sequence[float] = ()

    def one_step(self, kind: Kind) -> Iterator[float]:
        pairs = list(permutations(self.peers, 2))
        shares = [part / whole for part, whole in product(self.peers, self.wholes) if whole]
        ratios = [a / b for a, b in pairs if b]
        if kind == "percent":
            yield from (100 * each for each in (*shares, *ratios, *(r - 1 for r in ratios)))
            for a, b in pairs:
                if isinstance(a, float) and isinstance(b, float):  # They may be rates themselves.
                    yield (a - b) * (100 if max(abs(a), abs(b)) <= 1 else 1)
            rates = [each for each in self.wholes if isinstance(each, float)]
            yield from (each * (100 if abs(each) <= 1 else 1) for each in rates)
            return
        if kind == "multiple":
            yield from (*shares, *ratios)
            return
        yield from self.wholes
        yield from (a - b for a, b in (*pairs, *product(self.wholes, self.peers)))
        if kind == "duration":
            yield from (n for a, by in product(self.peers, TIME_FACTORS) for n in (a * by, a / by))


class Evidence:
    """`context` is what the model was asked and told, whose numbers it may repeat."""

    def __init__(self, results: Sequence[Result], context: str) -> None:
        self._results, self._context = results, context
        self._columns = [
            (result, name)
            for result in results
            for name in next(iter(result.rows), {})
            if numbers_in_column(result.rows, name)
        ]
        self._singles = [cell for r in results if r.is_single for cell in r.cells or r.told_numbers]
        self._quotable = [n for r in results for n in (*r.cells, *r.told_numbers, r.row_count)]
        columns = (_whole_column(result, name) for result, name in self._columns)
        self._quotable += [sum(column) for column in columns if max(column, default=0) > 1]
        cells = (cell for r in results for row in r.rows for cell in (*row, *row.values()))
        texts = [cell for cell in cells if isinstance(cell, str)]
        names = "\n".join([context, *texts, *(result.method for result in results)])
        self._in_names = set(numbers_of(DATE.sub("", names)))
        self._in_dates = set(numbers_of("\n".join([names, *(r.told for r in results)])))
        self._in_names |= {each.value for each in quantities_in(context) if each.kind != "date"}
        self._limits = {limit for result in results for limit in result.limits}

    def objection(self, text: str) -> str:
        """What the model is told if its words cannot be shown, and else nothing."""
        found = []
        if numbers := list(dict.fromkeys(self._unsupported(LIST_NUMBER.sub("", text)))):
            found.append(f"These are in no result, and follow from none: {'; '.join(numbers)}.")
        known = [self._context, *(f"{r.told} {r.rows}" for r in self._results)]
        for result in self._results:
            labels = [] if result.rows else result.labels_named(text)
            is_unsure = not all(is_named(label, words_said(" ".join(known))) for label in labels)
            if is_unsure or (numbers and result.table and not result.rows):
                found.append(
                    f"You saw only {ROWS_SHOWN_TO_MODEL} of one result's {result.row_count} rows, "
                    "so do not pick from them."
                )
        return " ".join(found)

    def _unsupported(self, text: str) -> Iterator[str]:
        before, given_before = "", list[float]()
        for sentence in filter(str.strip, SENTENCE_END.split(text)):
            quantities = quantities_in(sentence)
            quoted = {each: self._quoted(each) for each in quantities}
            given = [number for number in quoted.values() if number is not None]
            ranks = [int(each.value) for each in quantities if each.kind == "rank"]
            groups = list(self._related(words_said(f"{before} {sentence}"), text, ranks))
            for each in quantities:
                if quoted[each] is not None or self._is_part_of_a_name(each, text):
                    continue
                stated = [*given_before, *given, *self._singles]
                sums = [sum(given), *map(sum, combinations(stated, 2))]
                steps = (n for g in (Operands(stated), *groups) for n in g.one_step(each.kind))
                if any(each.low <= abs(n) <= each.high for n in chain(sums, steps)):
                    is_count = each.kind != "percent" and each.value == int(each.value)
                    given.append(int(each.value) if is_count else each.value)
                else:
                    yield each.text
            before, given_before = sentence, given

    def _quoted(self, quantity: Quantity) -> float | None:
        """The exact number, of which the text may have a rounding."""
        if quantity.kind == "date" and quantity.value in self._in_dates:
            return None
        fitting = filter(quantity.fits, self._quotable)
        return min(fitting, key=lambda number: abs(abs(number) - quantity.value), default=None)

    def _is_part_of_a_name(self, quantity: Quantity, text: str) -> bool:
        """Or it says which rows or which period is meant."""
        value, said = quantity.value, words_said(text)
        if value in self._in_names or (quantity.kind == "date" and value in self._in_dates):
            return True
        if quantity.kind == "rank":
            return any(value <= len(result.rows) for result in self._results)
        if quantity.kind in ("duration", "percentile") and self._limits & {value, value / 100}:
            return True
        counts = {len(_named(result.rows, said)) for result in self._results}
        return quantity.kind == "plain" and value > 1 and value in counts

    def _related(self, said: set[str], text: str, ranks: list[int]) -> Iterator[Operands]:
        """Arithmetic makes sense within one column, within one label, and among the totals."""
        totals, of_label = [], defaultdict[str, list[float]](list)
        for result, name in self._columns:
            is_few = len(result.rows) <= FEW_ROWS
            rows = result.rows if is_few else _named(result.rows, said)
            named, seen = numbers_in_column(rows, name), numbers_in_column(result.rows, name)
            anywhere = numbers_in_column(_named(result.rows, words_said(text)), name)
            parts = [named, anywhere, *(sorted(seen, reverse=True)[:rank] for rank in ranks)]
            parts += [part for rank in ranks for part in (seen[:rank], seen[-rank:])]
            total = [sum(whole)] if (whole := _whole_column(result, name)) else []
            totals += [each for each in total if isinstance(each, int)]  # Not a sum of averages.
            sums = [sum(part) for part in parts if 1 < len(part) < result.row_count]
            yield Operands(named, [*sums, *total, *self._singles])
            yield from (Operands([part], [*total, *self._singles]) for part in sums)
            for row in rows:
                labels = " ".join(cell for cell in row.values() if isinstance(cell, str))
                of_label[labels] += filter(is_amount, [row.get(name)])
        yield Operands(totals)
        for cells in of_label.values():
            are_counts = all(isinstance(cell, int) for cell in cells)
            yield Operands(cells, [sum(cells)] * are_counts)


def _named(rows: Sequence[Row], said: set[str]) -> list[Row]:
    return [row for row in rows if any(is_named(cell, said) for cell in row.values())]


def _whole_column(result: Result, name: str) -> list[float]:
    table = result.table or []
    return numbers_in_column(table, name) if len(table) == result.row_count else []
