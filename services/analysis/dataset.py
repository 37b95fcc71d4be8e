"""A typed table, what it rests on, and the fields that a plan may name in it."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, tzinfo
from functools import cached_property
from typing import Any, TypeVar, cast

import pandas as pd

from services.analysis import kind_terms
from services.analysis.choices import Choices
from services.analysis.errors import PlanError
from services.analysis.fields import Field, FieldKind, column_code
from services.analysis.frames import kind_of, typed_frame
from services.analysis.history import History
from services.analysis.plan import TABLE_NOUNS, DurationUnit
from services.analysis.roles import ROLES, find_roles, phrases, spaced
from services.analysis.terms import AGE_AT, age_at, between, desk_terms, personal_terms, time_fields
from services.exports.codes import number_prefixes
from services.servicenow.filters import OPEN
from services.servicenow.states import OPEN_MEANS, StateMeaning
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
SCALES = ("priority", "impact", "urgency")
ROLE_KINDS = {"made_sla": "flag", "has_breached": "flag", "active": "flag"}
ROLE_KINDS |= dict.fromkeys(("reopen_count", "reassignment_count", "sys_mod_count"), "number")
ROLE_KINDS |= {role: "time" for role in ROLES if role.endswith(("_at", "_on"))}
NOUNS = {"INC": "incident", "CHG": "change", "PRB": "problem", "RITM": "requested item"}
NOUNS |= {"REQ": "request"} | dict.fromkeys(("TASK", "SCTASK", "CTASK", "PTASK"), "task")
UNIT_SUFFIX = r"(?i)(?<=\w)(?: in)? \(?(minutes|hours|days|weeks)\)?$"


@dataclass(frozen=True)
class Viewer:
    """Who "my tickets" and "my team" are about."""

    name: str
    groups: tuple[str, ...] = ()


class Dataset:
    """`frame` must not be changed. Its times are all in `zone`, or all without a zone.

    `as_of` is when a live instance was read, and None for a file. `notes` qualify every result.
    `translated` gives the column that each of a file's headers in another language has become.
    `history` is set if the frame has only a part of the instance's incidents.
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
        choices: Choices | None = None,
        translated: Mapping[str, str] | None = None,
        history: History | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.frame = typed_frame(frame, zone)
        self.name = name
        self.as_of = as_of
        self.zone = zone
        self.notes = notes
        self.me = me
        self.choices = choices or Choices()
        self.translated = translated or {}
        self.history = history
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
        own_open = self.fields.get(OPEN.field)
        if own_open and own_open.kind != "flag":
            own_open = None
        elif own_open and self.as_of:
            own_open = replace(own_open, definition=OPEN_MEANS)
        personal = personal_terms(self.roles, self.me.name, self.me.groups) if self.me else ()
        terms = [
            *desk_terms(self.roles, self.states, own_open),
            *kind_terms.first_contact(self.roles),
            *kind_terms.sla_terms(self.fields),
            *kind_terms.problem_terms(self.fields),
        ]
        if (code := self.roles.get("close_code")) and code.kind == "category":
            terms += kind_terms.change_success(code, self.values(code), self.choices)
        if self.noun == "requested item":
            terms += kind_terms.fulfilment(self.roles, self.states, self.choices)
        if self.noun != "row":
            terms = [
                replace(term, definition=re.sub(r"\bincident", self.noun, term.definition))
                for term in terms
            ]
        return [*terms, *time_fields(self.times, self.main_time), *personal]

    def with_columns(self, columns: pd.DataFrame) -> "Dataset":
        return self._with(self.frame.join(columns), self.choices)

    def subset(self, frame: pd.DataFrame) -> "Dataset":
        return self._with(frame, self.choices)

    def with_answers(self, answers: Mapping[str, StateMeaning]) -> "Dataset":
        is_same = answers == self.choices.answers
        return self if is_same else self._with(self.frame, replace(self.choices, answers=answers))

    def _with(self, frame: pd.DataFrame, choices: Choices) -> "Dataset":
        kept = ("name", "as_of", "zone", "notes", "translated", "me", "history")
        return Dataset(
            frame, choices=choices, clock=self._clock, **{n: getattr(self, n) for n in kept}
        )

    @cached_property
    def states(self) -> dict[str, StateMeaning | None]:
        """What each state means. An instance's own are open for as long as a ticket is active."""
        state = self.roles.get("state")
        labels = self.values(state) if state and state.kind == "category" else []
        meanings = self.choices.meanings(labels, self.prefixes)
        return {k: means or ("open" if self.as_of else None) for k, means in meanings.items()}

    @property
    def unknown_states(self) -> list[str]:
        return [label for label, means in self.states.items() if not means]

    @cached_property
    def prefixes(self) -> list[str]:
        """Those of the ticket numbers, such as INC."""
        number = self.roles.get("number")
        if not (number and number.kind == "id"):
            return []
        return sorted(number_prefixes(self.frame[number.name]).dropna().unique())

    def field(self, name: str) -> Field:
        name = self.translated.get(name, name)  # As a pinned plan may name it.
        if name not in self.fields:
            times, (start, _, end) = {time.name: time for time in self.times}, name.partition("..")
            if start != end and times.keys() >= {start, end}:
                return between(times[start], times[end])
            if name.startswith(AGE_AT) and "opened_at" in self.roles:
                with suppress(ValueError):
                    return age_at(name, self.roles["opened_at"], self.is_zoned)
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
        if self.choices.table != "incident":
            return TABLE_NOUNS[self.choices.table]
        if nouns := {NOUNS[prefix] for prefix in self.prefixes if prefix in NOUNS}:
            return nouns.pop() if len(nouns) == 1 else "ticket"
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
        count += f" {self.history.in_words}" if self.history else ""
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
        stored = self.choices.stored_values.get(field.name, {}) if field.name in SCALES else {}
        ranks = {value: stored.get(value, value) for value in values}
        if all(re.match(r"(p|sev ?)?\d+( ?[-.:] ?\D|$)", rank, re.I) for rank in ranks.values()):
            return sorted(values, key=lambda value: int(re.findall(r"\d+", ranks[value])[0]))
        for ladder in (RANKS, [day.lower() for day in WEEKDAYS]):
            if all(value.lower() in ladder for value in values):
                return sorted(values, key=lambda value: ladder.index(value.lower()))
        if field is self.roles.get("state"):
            return sorted(values, key=lambda value: _stage(value, self.states.get(value)))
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
        kind = kind_of(self.frame[name], role)
        unit = None
        if kind == "number" and (suffix := re.search(UNIT_SUFFIX, label)):
            label, unit = label[: suffix.start()], cast(DurationUnit, suffix[1].lower())
        label = label[:1].upper() + label[1:]
        is_offered = name != "sys_id"
        return Field(name, label, kind, (name,), column_code(name), unit=unit, offered=is_offered)


def _stage(label: str, means: StateMeaning | None) -> int:
    """A desk's own states come with those that are waiting."""
    state = label.lower() if means in (None, "open") else str(means)
    found = (place for place, stage in enumerate(STAGES) if state.startswith(stage))
    return next(found, STAGES.index("awaiting"))
