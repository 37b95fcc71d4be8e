"""What one set of choices has found in a question, before it is made into a plan."""

from dataclasses import dataclass, field

from services.analysis.parsing import slots
from services.analysis.parsing.columns import Columns
from services.analysis.parsing.grounding import Grounded
from services.analysis.parsing.mentions import Amount
from services.servicenow.filters import During, Empty, Filter, Flag, Range


class Senseless(Exception):
    """These choices do not go together, whatever the data."""


@dataclass
class Findings:
    """An `int` beside something is the place of its mention."""

    question: Grounded
    columns: Columns
    choose: slots.Choose
    conditions: list[Filter] = field(default_factory=list)
    part: list[Filter] = field(default_factory=list)
    """The conditions that pick a share's part."""
    periods: list[tuple[During, int]] = field(default_factory=list)
    """Their field is yet to be chosen."""
    against: list[tuple[During, int]] = field(default_factory=list)
    named: dict[str, list[str]] = field(default_factory=dict)
    """The columns that are named, by their use."""
    numbers: dict[str, list[tuple[Amount, int]]] = field(default_factory=dict)
    """The amounts that are no condition, by their use."""
    remarks: list[str] = field(default_factory=list)

    def add(self, condition: Filter, source: int | str) -> None:
        """`source` is the place of the mention that gave it, or else the slot."""
        slot, at = ("part", source) if isinstance(source, int) else (f"part.{source}", None)
        is_part = self.choose("head") == "share" and self.choose(slot, at, ["", "yes"])
        (self.part if is_part else self.conditions).append(condition)

    def add_presence(self, column: str, is_there: bool, source: int | str) -> None:
        """Such as "has a problem", "no reassignments" or "not returned"."""
        condition: Filter = Empty(field=column, negate=is_there)
        if self.columns.dataset.field(column).kind == "flag":
            condition = Flag(field=column, value=is_there)
        elif column in map(self.columns.find, slots.COUNTERS):
            condition = Range(field=column, above=0) if is_there else Range(field=column, at_most=0)
        self.add(condition, source)
