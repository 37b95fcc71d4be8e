"""The labelled example questions, and the choices that each stands for.

`examples/README.md` describes their form.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

from services.analysis.dataset import Dataset, Viewer
from services.analysis.parsing import slots
from services.analysis.parsing.grounding import Grounded
from services.analysis.parsing.mentions import Mention, stems

FOLDER = Path(__file__).parent / "examples"
TODAY = datetime(2026, 10, 14, 10, tzinfo=UTC)
BLANKS = {"texts": "text " * 20, "numbers": 1, "flags": True, "times": pd.Timestamp("2020-01-01")}
BRACKET = re.compile(r"\[([^\[\]]{1,80}):([^\[\]:]{1,80})\]")
TAG = re.compile(
    r"(?P<marks>[*!]{0,2})(?P<name>[\w.]{1,40})(?P<sign>[<>]=?|[+-]|=$)?(?:=(?P<value>.+))?"
)
SAME_COLUMNS = {
    "assigned_to": "resolved_by",
    "resolved_by": "assigned_to",
    "caller_id": "opened_by",
}


@dataclass(frozen=True)
class Example:
    writer: str
    question: str
    tags: list[tuple[int, int, str]]
    label: list[str]

    @property
    def table(self) -> str:
        return next((w.partition("=")[2] for w in self.label if w.startswith("table=")), "incident")


def read_examples() -> Iterator[Example]:
    for path in sorted(FOLDER.glob("*.txt")):
        for line in path.read_text("utf-8").splitlines():
            if " => " in line:
                yield parse_example(line, path.stem)


def parse_example(line: str, writer: str = "") -> Example:
    marked, _, label = line.rpartition(" => ")
    question, tags, done = "", [], 0
    for bracket in BRACKET.finditer(marked):
        question += marked[done : bracket.start()]
        tags.append((len(question), len(question) + len(bracket[1]), bracket[2]))
        question, done = question + bracket[1], bracket.end()
    return Example(writer, question + marked[done:], tags, label.split())


@cache
def example_tables() -> dict[str, Dataset]:
    tables = tomllib.loads((FOLDER / "tables.toml").read_text("utf-8"))
    shared, found = tables.pop("ticket"), {}
    for name, own in tables.items():
        columns: dict[str, object] = {}
        for key, values in [*(shared.items() if "number" in own else ()), *own.items()]:
            is_kind = key in BLANKS
            columns |= dict.fromkeys(values, BLANKS[key]) if is_kind else {key: _filled(values)}
        me = Viewer("Nora Quinn", ("Service Desk",))
        frame = pd.DataFrame(columns)
        found[name] = Dataset(frame, name=f"{name}.csv", as_of=TODAY, me=me, clock=lambda: TODAY)
    return found


def _filled(values: list[str]) -> list[str]:
    return list(islice(cycle(values), 12))


@dataclass
class Labeller:
    """Sets an example's tags and words beside what grounding finds in its question."""

    example: Example
    question: Grounded
    labels: slots.Labels = field(default_factory=dict)

    def labelled(self) -> slots.Labels:
        """Raises `ValueError` for a word or a tag that means nothing."""
        self.labels = {(slot, None): "" for slot in slots.OF_A_QUESTION}
        self.labels |= {("use", at): "" for at in range(len(self.question.mentions))}
        for word in self.example.label:
            self._word(word)
        for start, end, tag in self.example.tags:
            if not (parts := TAG.fullmatch(tag)):
                raise ValueError(f"“{tag}” is no tag")
            spanned = enumerate(self.question.mentions)
            self._tag(parts, [(at, m) for at, m in spanned if m.start < end and start < m.end])
        return {key: label for key, label in self.labels.items() if self._applies(*key)}

    def _set(self, slot: str, label: str, at: int | None = None) -> None:
        self.labels[slot, at] = label

    def _get(self, slot: str) -> str:
        return self.labels.get((slot, None), "")

    def _word(self, word: str) -> None:
        name, _, value = word.lstrip("*!").partition("=")
        is_negated, is_part = "!" in word[:2], "*" in word[:2]
        if name == "no" and value == "assigned_to":
            name, value = "unassigned", ""
        if name == "several":
            self._set("head", name)
            self.labels |= {(f"several.{each}", None): "" for each in slots.SIDE_BY_SIDE}
            self.labels |= {(f"several.{each}", None): "yes" for each in value.split(",")}
        elif name == "cannot":
            self._set("head", name)
            self._set(name, value)
        elif name in ("by", "of", "has", "no", "in", "date", "drop"):
            self._about_a_column(name, value, is_part)
        elif slot := slots.SLOT_OF_WORD.get(name):
            self._set(slot, name)
        elif name in slots.FLAGS:
            self._set(name, "no" if is_negated else "yes")
            self._set(f"part.{name}", "yes" * is_part)
        elif name in slots.OF_A_QUESTION:
            self._set(name, value or "yes")
        elif name in self.question.vocabulary.dataset.fields:
            self._about_a_column("no" if is_negated else "has", name, is_part)
        else:
            raise ValueError(f"“{word}” is no label")

    def _about_a_column(self, use: str, column: str, is_part: bool) -> None:
        """It is what a mention of that column is used for, or else the question implies it."""
        free = [
            (at, mention.name.columns)
            for at, mention in self.question.of_kind("name")
            if not self.labels["use", at] and use != "drop"
        ]
        ends = column.split("..")
        places = [next((at for at, named in free if end in named), None) for end in ends]
        if None in places:
            if use == "in":
                return
            use = "by.second" if use == "by" and self._get("by") else use
            self._set(use, column)
            self._set(f"part.{use}", "yes" * is_part)
            return
        for at in places:
            self._set("use", use, at)
            self._set("part", "yes" * is_part, at)

    def _tag(self, tag: re.Match[str], spanned: list[tuple[int, Mention]]) -> None:
        name, _, date = tag["name"].partition(".")
        is_negated, part = "!" in tag["marks"], "yes" * ("*" in tag["marks"])
        numbers = [(at, m) for at, m in spanned if m.kind in ("amount", "period")]
        if name in ("text", "lacking"):
            for at, _ in spanned:
                self._set("use", "!" * (is_negated and name == "text") + name, at)
                self._set("part", part, at)
        elif name == "when" and any(m.amount and m.amount.unit in ("", "th") for _, m in numbers):
            self._unmatched(spanned)
        elif name in slots.OF_A_NUMBER or (tag["sign"] or "+") not in "+-":
            is_own = name in slots.OF_A_NUMBER
            for at, mention in numbers:
                if mention.ends and self.labels["use", at]:  # Each end has a tag of its own.
                    self._set("use", "ends", at)
                    continue
                self._set(
                    "use",
                    "!" * (is_negated and name == "when") + (name if is_own else "column"),
                    at,
                )
                self._set("part", part, at)
                if tag["sign"] and mention.amount:
                    self._set("sign", tag["sign"], at)
                    self._set("negated", "yes" * is_negated, at)
                if name == "when":
                    self._set("date", date, at)
            if not numbers and name not in ("against", "top", "band"):
                self._unmatched(spanned)
        else:
            self._value(name, tag, spanned, part)

    def _value(
        self, column: str, tag: re.Match[str], spanned: list[tuple[int, Mention]], part: str
    ) -> None:
        use = "not" if "!" in tag["marks"] else {"+": "up", "-": "down"}.get(tag["sign"], "is")
        for at, mention in spanned:
            values = mention.name.values
            own = column if column in values else SAME_COLUMNS.get(column, "")
            if own in values and (not tag["value"] or tag["value"] in values[own]):
                self._set("use", use, at)
                self._set("column", column, at)
                self._set("part", part, at)
                return
        if column in slots.IMPLIED and tag["value"]:
            self._set(f"implied.{column}", "!" * (use == "not") + " ".join(stems(tag["value"])))
            self._set(f"part.implied.{column}", part)
        else:
            self._unmatched(spanned)

    def _unmatched(self, spanned: list[tuple[int, Mention]]) -> None:
        """Words that matter and that code cannot read must not be passed over."""
        for at, _ in spanned:
            self._set("use", "lacking", at)

    def _applies(self, slot: str, at: int | None) -> bool:
        head = self._get("head")
        if head == "cannot":
            return slot in ("head", "cannot") or (slot, self.labels[slot, at]) == ("use", "lacking")
        if slot.startswith("part"):
            return head == "share"
        if slot in ("drop", "earlier", "also"):
            return self._get("follow") == "same"
        if slot == "date" and at is not None:
            return len(self.question.of_kind("period")) > 1
        if slot == "open":
            return bool(self._get("open")) or not self._implies_open()
        return slot != "table" or self.example.table in slots.TABLES

    def _implies_open(self) -> bool:
        """Writers differ on whether to say so then, and it makes no difference."""
        implying = {"age", "idle", "due", "hold_reason"}
        return bool(
            implying & set(self.labels.values())
            or self._get("implied.hold_reason")
            or self._get("idle")
        )
