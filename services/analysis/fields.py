"""What a plan can name: a column, or something computed from columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from services.analysis.plan import DurationUnit
from services.servicenow.filter_wording import lower_first

FieldKind = Literal["category", "text", "id", "number", "flag", "time"]
EMPTY_LABEL = "(empty)"


@dataclass(frozen=True)
class Field:
    """`code(frame)` is the pandas expression for it, given the name of the frame's variable."""

    name: str
    label: str
    kind: FieldKind
    columns: tuple[str, ...]
    code: Callable[[str], str]
    definition: str = ""
    unit: DurationUnit | None = None
    levels: tuple[str, ...] = ()  # Every possible value in order, where the calendar fixes them.
    flag_labels: tuple[str, str] = ("Yes", "No")
    flag_clauses: tuple[str, str] | None = None
    uses_now: bool = False
    offered: bool = True  # False keeps a rarely wanted field out of menus and prompts.

    @property
    def noun(self) -> str:
        return lower_first(self.label)


def literal(value: object) -> str:
    """The only way that a name or value enters compiled code."""
    if isinstance(value, str):
        text = repr(str(value))
        return text if '"' in value or "'" in value else f'"{text[1:-1]}"'
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float):
        return repr(int(value) if value.is_integer() and abs(value) < 1e15 else float(value))
    if value is None or isinstance(value, int):
        return repr(value)
    raise TypeError(f"{type(value).__name__} has no literal")


def column_code(name: str) -> Callable[[str], str]:
    return lambda frame: f"{frame}[{literal(name)}]"
