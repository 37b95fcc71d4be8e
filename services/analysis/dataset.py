"""A typed table, what it rests on, and the fields that a plan may name in it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, tzinfo
from functools import cached_property
from typing import Any, TypeVar, cast

import pandas as pd
from pandas.api import types

from services.analysis.errors import PlanError
from services.analysis.fields import Field, FieldKind, column_code
from services.analysis.frames import typed_frame
from services.analysis.plan import DurationUnit
from services.analysis.roles import ROLES, find_roles, phrases, spaced
from services.analysis.terms import desk_terms, personal_terms, time_fields
from services.servicenow.filters import OPEN
from services.servicenow.states import OPEN_MEANS
from services.text.dates import WEEKDAYS
from services.text.periods import Bounds

T = TypeVar("T")

RANKS = phrases(
    "blocker, critical, urgent, highest, high, major, moderate, medium, normal, minor, low, "
    "lowest, planning"
)
STAGES = phrases(
    "new, open, assigned, in progress, pending, on hold, awaiting, resolved, closed, cancel"
)
TEXT_ROLES = ("short_description", "description", "close_notes")
ROLE_KINDS = {"made_sla": "flag", "has_breached": "flag", "active": "flag"}
ROLE_KINDS |= dict.fromkeys(("reopen_count", "reassignment_count", "sys_mod_count"), "number")
ROLE_KINDS |= {role: "time" for role in ROLES if role.endswith(("_at", "_on"))}
NOUNS = {"INC": "incident", "CHG": "change", "PRB": "problem", "RITM": "requested item"}
UNIT_SUFFIX = r"(?i)(?<=\w)(?: in)? \(?(minutes|hours|days|weeks)\)?$"
PROSE_LENGTH = 50  # A column whose values are longer than this on average is searched, not listed.


@dataclass(frozen=True)
class Viewer:
    """Who "my tickets" and "my team" are about."""

    name: str
    groups: tuple[str, ...] = ()


class Dataset:
    """`frame` must not be changed. Its times are all in `zone`, or all without a zone.

    `as_of` is when a live instance was read, and None for a file. `notes` qualify every result.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        name: str = "",
        as_of: datetime | None = None,
        zone: tzinfo = UTC,
        notes: Sequence[str] = (),
        me: Viewer | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.frame = typed_frame(frame, zone)
        self.name = name
        self.as_of = as_of
        self.zone = zone
        self.notes = notes
        self.me = me
        self._clock = clock
        self._cache: dict[object, object] = {}
        self.is_zoned = any(isinstance(dtype, pd.DatetimeTZDtype) for dtype in self.frame.dtypes)

        role_of = {column: role for role, column in find_roles(self.frame.columns).items()}
        self.fields = {c: self._column(c, role_of.get(c, "")) for c in self.frame.columns}
        self.roles = {
            role: self.fields[column]
            for column, role in role_of.items()
            if self.fields[column].kind == ROLE_KINDS.get(role, self.fields[column].kind)
        }
        self.times = [field for field in self.fields.values() if field.kind == "time"]
        self.main_time = self.roles.get("opened_at") or next(iter(self.times), None)
        for term in self._terms():
            # A column of the same name is the user's own definition, and wins.
            if term.name not in self.fields or term.columns == (term.name,):
                self.fields[term.name] = term
            self.roles[term.name] = self.fields[term.name]

    def _terms(self) -> list[Field]:
        states = self.values(self.roles["state"]) if "state" in self.roles else []
        own_open = self.fields.get(OPEN.field)
        if own_open and own_open.kind != "flag":
            own_open = None
        elif own_open and self.as_of:
            own_open = replace(own_open, definition=OPEN_MEANS)
        personal = personal_terms(self.roles, self.me.name, self.me.groups) if self.me else ()
        return [
            *desk_terms(self.roles, states, own_open),
            *time_fields(self.times, self.main_time),
            *personal,
        ]

    def subset(self, frame: pd.DataFrame) -> "Dataset":
        return Dataset(frame, name=self.name, as_of=self.as_of, zone=self.zone, clock=self._clock)

    def field(self, name: str) -> Field:
        if name not in self.fields:
            known = ", ".join(field.name for field in self.offered())
            raise PlanError(f"The data has no field “{name}”.", f"Its fields are: {known}.")
        return self.fields[name]

    def offered(self, *kinds: FieldKind) -> list[Field]:
        return [f for f in self.fields.values() if f.offered and (not kinds or f.kind in kinds)]

    @property
    def moment(self) -> datetime:
        """The present, comparable with the frame's times."""
        moment = self._clock().astimezone(self.zone).replace(microsecond=0)
        return moment if self.is_zoned else moment.replace(tzinfo=None)

    @property
    def now(self) -> datetime:
        """The user's wall-clock time, without a zone, as periods are."""
        return self.moment.replace(tzinfo=None)

    @property
    def last_day(self) -> date:
        """The last day that a date with no year can mean: today, or a file's last row."""
        span = self.span(self.main_time) if self.main_time and not self.as_of else None
        return (span[1] if span else self.now).date()

    @cached_property
    def noun(self) -> str:
        """What one row is."""
        if "number" in self.roles and len(self.frame):
            prefix = str(self.frame[self.roles["number"].name].iloc[0]).rstrip("0123456789")
            if prefix in NOUNS:
                return NOUNS[prefix]
        signs = {"priority", "assignment_group", "resolved_at", "caller_id", "made_sla"}
        return "incident" if signs & self.roles.keys() or self.as_of else "row"

    def count_of(self, rows: int) -> str:
        return f"{rows:,} {self.noun}{'' if rows == 1 else 's'}"

    @property
    def basis(self) -> str:
        """Such as "24,918 incidents, as of 31 Dec 09:12 CET"."""
        count = self.count_of(len(self.frame))
        if self.as_of is None:
            return f"{count} in {self.name}" if self.name else count
        moment = self.as_of.astimezone(self.zone)
        return f"{count}, as of {moment.day} {moment:%b %H:%M %Z}"

    def cached(self, key: object, make: Callable[[], T]) -> T:
        """`make()`, computed once for this data."""
        if key not in self._cache:
            self._cache[key] = make()
        return cast(T, self._cache[key])

    def series(self, field: Field) -> "pd.Series[Any]":
        return self.evaluate(field.code("df"))

    def evaluate(self, compiled: str) -> "pd.Series[Any]":
        """The value of an expression over `df`. It must come from a `Field` or the compiler."""
        names = {"df": self.frame, "pd": pd, "now": pd.Timestamp(self.moment)}
        return cast("pd.Series[Any]", eval(compiled, names))

    def values(self, field: Field) -> list[Any]:
        """A field's distinct values, the most frequent first."""
        if field.levels and field.kind == "category":
            return list(field.levels)
        return self.cached(
            ("values", field.name), lambda: self.series(field).value_counts().index.tolist()
        )

    def empties(self, field: Field) -> int:
        return self.cached(("empties", field.name), lambda: int(self.series(field).isna().sum()))

    def natural_order(self, field: Field) -> list[str] | None:
        """The order of priorities, states and weekdays. None where values have no order."""
        if field.kind == "flag":
            return list(field.flag_labels)
        if field.levels:
            return list(field.levels)
        values = self.values(field)
        if not 0 < len(values) <= 20:
            return None
        if all(re.match(r"(p|sev ?)?\d+( ?[-.:] ?\D|$)", value, re.I) for value in values):
            return sorted(values, key=lambda value: int(re.findall(r"\d+", value)[0]))
        for ladder in (RANKS, [day.lower() for day in WEEKDAYS]):
            if all(value.lower() in ladder for value in values):
                return sorted(values, key=lambda value: ladder.index(value.lower()))
        if field is self.roles.get("state"):
            return sorted(values, key=_stage)
        return None

    def span(self, field: Field) -> Bounds | None:
        """The first and last wall-clock time in a time field."""

        def find() -> Bounds | None:
            times = self.series(field)
            first, last = times.min(), times.max()
            if pd.isna(first):
                return None
            return first.tz_localize(None).to_pydatetime(), last.tz_localize(None).to_pydatetime()

        return self.cached(("span", field.name), find)

    def _column(self, name: str, role: str) -> Field:
        label = spaced(name)
        is_system_name = role and (name == role or name.startswith("sys_") or role == "state")
        if is_system_name and name != "Status":
            label = ROLES[role].label
        label = re.sub(r"\b(sla|id|ci|os)\b", lambda word: word[0].upper(), label)
        kind = _kind_of(self.frame[name], role)
        unit = None
        if kind == "number" and (suffix := re.search(UNIT_SUFFIX, label)):
            label, unit = label[: suffix.start()], cast(DurationUnit, suffix[1].lower())
        label = label[:1].upper() + label[1:]
        is_offered = name != "sys_id"
        return Field(name, label, kind, (name,), column_code(name), unit=unit, offered=is_offered)


def _stage(state: str) -> int:
    """A desk's own states come with those that are waiting."""
    found = (place for place, stage in enumerate(STAGES) if state.lower().startswith(stage))
    return next(found, STAGES.index("awaiting"))


def _kind_of(column: "pd.Series[Any]", role: str) -> FieldKind:
    if types.is_bool_dtype(column):
        return "flag"
    if types.is_datetime64_any_dtype(column):
        return "time"
    if types.is_numeric_dtype(column):
        return "number"
    if role == "number" or column.name == "sys_id":
        return "id"
    sample = column.head(1000).dropna()
    if role in TEXT_ROLES or (len(sample) and sample.str.len().mean() > PROSE_LENGTH):
        return "text"
    return "category"
