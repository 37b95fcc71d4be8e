"""Whether a reply, as the command line prints it, is right, missed or wrong."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

import pandas as pd

from evals.real_wording.figures import Expected, Label
from evals.real_wording.sets import ActionCase, AgentCase, AnalyzeCase, AskCase, Card, TextCase
from services.knowledge.verify.citations import as_plain_text

Json = Mapping[str, Any]
Verdict = Literal["right", "missed", "wrong"]

SHORT_TABLE = 3
# An age grows between the label and the reply.
RELATIVE_TOLERANCE = 0.001
HOURS_IN = {"minute": 1 / 60, "day": 24}
NEW_RECORD_DEFAULTS = {"impact": "3 - Low", "urgency": "3 - Low", "priority": "5 - Planning"}
FOLLOWS_FROM = {"impact": {"priority"}, "urgency": {"priority"}, "priority": {"impact", "urgency"}}

_DATE_OR_LEVEL = re.compile(r"(\b\d\d? )?\b[A-Z]\w+ (19|20)\d\d\b|\d\d:\d\d|\b\d - (?=[A-Z])")
_FIGURE = re.compile(r"(?<![\w.])(\d+(?:,\d{3})*(?:\.(\d+))?)\b ?(%|minute|hour|day)?")


class Fault(NamedTuple):
    verdict: Verdict
    why: str


def verdict_of(faults: Iterable[Fault]) -> Verdict:
    found = {fault.verdict for fault in faults}
    return "wrong" if "wrong" in found else "missed" if found else "right"


def judge_ask(case: AskCase, reply: Json) -> Iterator[Fault]:
    cited = [source["number"] for source in reply["sources"]]
    if cited and not set(cited) & set(case.articles):
        yield Fault("wrong", f"answers from {', '.join(cited)}")
    elif case.articles and not cited:
        yield Fault("missed", "gives no answer")
    # A citation's mark would pass for the number that a fact asks for.
    yield from _judge_text(case, as_plain_text(reply["answer"]))


def judge_playbook(case: AgentCase, reply: Json) -> Iterator[Fault]:
    values = [value for change in reply["changes"] for value in change["fields"].values()]
    return _judge_text(case, "\n".join([reply["answer"], *values]))


def judge_action(case: ActionCase, reply: Json) -> Iterator[Fault]:
    left = list(reply["changes"])
    for card in case.cards:
        alike = [it for it in left if (it["number"], it["table"]) == (card.record, card.table)]
        if not alike:
            yield Fault("missed", f"no card for {card.record or f'a new {card.table}'}")
            continue
        nearest = min(alike, key=lambda change: len(list(_judge_card(card, change))))
        left.remove(nearest)
        yield from _judge_card(card, nearest)
    for change in left:
        yield Fault("wrong", f"unasked card for {change['number'] or 'a new ' + change['table']}")
    yield from _judge_text(case, reply["answer"])


def judge_analysis(case: AnalyzeCase, expected: Expected, reply: Json) -> Iterator[Fault]:
    if not reply["answered"]:
        yield from [] if case.cannot else [Fault("missed", "gives no answer")]
    elif case.cannot:
        yield Fault("wrong", "answers what cannot be answered")
    elif not _has_values(expected, reply["answer"], reply["table"]):
        yield Fault("wrong", f"expected {expected}")


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE | re.DOTALL))


def _judge_text(case: TextCase, text: str) -> Iterator[Fault]:
    yield from (Fault("wrong", f"has {it}") for it in case.forbidden if _has(it, text))
    yield from (Fault("missed", f"lacks {it}") for it in case.facts if not _has(it, text))


def _judge_card(card: Card, change: Json) -> Iterator[Fault]:
    patterns, met = card.may | card.must, set()
    for name, value in change["fields"].items():
        is_own_doing = _is_filled_in(name, value, change)
        if name not in patterns:
            if not (is_own_doing or FOLLOWS_FROM.get(name, set()) & patterns.keys()):
                yield Fault("wrong", f"unasked {name}: {value!r}")
        elif any(f"“{value}”" in question for question in change["questions"]):
            continue
        elif _has(patterns[name], value):
            met.add(name)
        elif not is_own_doing:
            yield Fault("wrong", f"{name} is {value!r}, not {patterns[name]}")
    yield from (Fault("missed", f"lacks {name}") for name in card.must if name not in met)


def _is_filled_in(name: str, value: str, change: Json) -> bool:
    """Whether the card shows this whatever the request said of the field."""
    if change["number"] is None:
        return value in ("", NEW_RECORD_DEFAULTS.get(name))
    has_left_group = name == "assigned_to" and "assignment_group" in change["fields"]
    return not value and (name == "hold_reason" or has_left_group)


def _has_values(expected: Expected, sentence: str, table: list[Json]) -> bool:
    short = table if len(table) <= SHORT_TABLE else []
    told = "; ".join([_DATE_OR_LEVEL.sub("", sentence), *map(_figures_of, short)])
    return (
        all(any(_has_number(it, told) for it in either) for either in expected.numbers)
        and (not expected.pairs or any(_has_pairs(it, table) for it in expected.pairs))
        and (not expected.top or any(_is_row(it, row) for it in expected.top for row in table[:1]))
    )


def _has_pairs(pairs: Mapping[Label, float], table: list[Json]) -> bool:
    for label, number in pairs.items():
        rows = [_figures_of(row) for row in table if _is_row(label, row)]
        if (rows or number) and not any(_has_number(number, row) for row in rows):
            return False
    return True


def _is_row(label: Label, row: Json) -> bool:
    cells = {cell.casefold() for cell in row.values() if isinstance(cell, str)}
    return all(cells & _spellings(part) for part in label)


def _spellings(part: str | int | pd.Period) -> set[str]:
    if isinstance(part, pd.Period):
        return {str(part).casefold(), f"{part.start_time:%Y-%m-%d}"}
    return {str(part), f"{part:02}:00"} if isinstance(part, int) else {part.casefold()}


def _figures_of(row: Json) -> str:
    """The row's numbers as a sentence would give them, each with its column's unit."""
    return "; ".join(
        f"{round(cell, 4)} {''.join(re.findall(r'[(](%|minutes|hours|days)[)]', name)[:1])}"
        for name, cell in row.items()
        if isinstance(cell, int | float) and not isinstance(cell, bool)
    )


def _has_number(expected: float, text: str) -> bool:
    """Signs are not compared, since a sentence says "down 12"."""
    for digits, decimals, unit in _FIGURE.findall(text):
        scale, shown = HOURS_IN.get(unit, 1), float(digits.replace(",", ""))
        if isinstance(expected, int):
            is_near = shown == abs(expected) and not unit
        else:
            rounding = scale * 0.5 / 10 ** len(decimals) if decimals else 0
            drift = RELATIVE_TOLERANCE * abs(expected) if unit not in ("", "%") else 1e-9
            is_near = abs(scale * shown - abs(expected)) <= rounding + drift
        if is_near:
            return True
    return False
