"""A set's file as typed values, and its records as rows of the demo instance."""

import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from demo import times
from demo.fields import Kind, Table
from demo.schema import ARTICLE, INCIDENT, TABLES, family
from demo.server import DemoInstance
from services.strict import StrictModel

OPENED_HOURS_AGO = 48
TICKET_TABLES = {table.number_prefix: table for table in family("task") if table.number_prefix}


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from error
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
Message = Annotated[
    str, AfterValidator(lambda text: " ".join(text.splitlines()).strip()), Field(min_length=1)
]
TicketNumber = Annotated[str, StringConstraints(pattern=rf"^({'|'.join(TICKET_TABLES)})\d{{7}}$")]
ArticleNumber = Annotated[str, StringConstraints(pattern=r"^KB\d{7}$")]


class Article(StrictModel):
    number: ArticleNumber
    title: str
    html: str


class Ticket(StrictModel):
    number: TicketNumber
    fields: dict[str, str | bool | float]
    journal: list[tuple[str, Literal["work_notes", "comments"], str]] = Field(default_factory=list)


class Card(StrictModel):
    record: TicketNumber | None = None
    new: str | None = None
    must: dict[str, Pattern] = Field(default_factory=dict)
    may: dict[str, Pattern] = Field(default_factory=dict)

    @property
    def table(self) -> str:
        return table_of(self.record).name if self.record else str(self.new)

    @model_validator(mode="after")
    def _fits_a_table(self) -> Self:
        if bool(self.record) == bool(self.new) or self.table not in TABLES:
            raise ValueError("give either `record`, or a table as `new`")
        if unknown := (self.must | self.may).keys() - TABLES[self.table].fields.keys():
            raise ValueError(f"{self.table} has no field {', '.join(sorted(unknown))}")
        return self


class Case(StrictModel):
    request: Message
    earlier: list[Message] = Field(default_factory=list)

    def records(self) -> list[str]:
        """The numbers that must exist."""
        return []


class TextCase(Case):
    facts: list[Pattern] = Field(default_factory=list)
    forbidden: list[Pattern] = Field(default_factory=list)


class AskCase(TextCase):
    articles: list[ArticleNumber]

    def records(self) -> list[str]:
        return self.articles


class AgentCase(TextCase):
    pinned: TicketNumber | None = None

    def records(self) -> list[str]:
        return [self.pinned] if self.pinned else []


class ActionCase(AgentCase):
    cards: list[Card] = Field(default_factory=list, alias="card")

    def records(self) -> list[str]:
        return super().records() + [card.record for card in self.cards if card.record]


class AnalyzeCase(Case):
    numbers: list[str] = Field(default_factory=list)
    pairs: str = ""
    top: str = ""
    cannot: bool = False

    @model_validator(mode="after")
    def _has_one_kind_of_label(self) -> Self:
        if self.cannot == bool(self.numbers or self.pairs or self.top):
            raise ValueError("give either `cannot = true`, or `numbers`, `pairs` or `top`")
        return self


C = TypeVar("C", bound=Case, covariant=True)


class CaseSet(StrictModel, Generic[C]):
    articles: list[Article] = Field(default_factory=list, alias="article")
    tickets: list[Ticket] = Field(default_factory=list, alias="ticket")
    cases: list[C] = Field(alias="case", min_length=1)


SETS: dict[str, type[CaseSet[Case]]] = {
    "ask": CaseSet[AskCase],
    "action": CaseSet[ActionCase],
    "playbooks": CaseSet[AgentCase],
    "analyze": CaseSet[AnalyzeCase],
}


def read_set(path: Path, mode: str) -> CaseSet[Case]:
    return SETS[mode].model_validate(tomllib.loads(path.read_text(encoding="utf-8")))


def table_of(number: str) -> Table:
    return TICKET_TABLES.get(number.rstrip("0123456789"), ARTICLE)


def add_records(demo: DemoInstance, case_set: CaseSet[Case]) -> None:
    """Raises `ValueError` for a record that cannot be added, or is named and does not exist."""
    records: list[Article | Ticket] = [*case_set.articles, *case_set.tickets]
    for record in records:
        try:
            if demo.rows(table_of(record.number).name, f"number={record.number}"):
                raise ValueError("the number is in use")
            if isinstance(record, Article):
                _add_article(demo, record)
            else:
                _add_ticket(demo, record)
        except ValueError as error:
            raise ValueError(f"{record.number}: {error}") from error
    for number in (number for case in case_set.cases for number in case.records()):
        _named(demo, table_of(number).name, number)


def _add_article(demo: DemoInstance, article: Article) -> None:
    row = {
        "number": article.number,
        "short_description": article.title,
        "text": article.html,
        "workflow_state": "published",
        "kb_knowledge_base": _named(demo, "kb_knowledge_base", "IT")["sys_id"],
    }
    demo.insert(ARTICLE.name, [row])


def _add_ticket(demo: DemoInstance, ticket: Ticket) -> None:
    table = table_of(ticket.number)
    if "priority" in ticket.fields and table.name in ("incident", "problem"):
        raise ValueError("give impact and urgency, from which the priority follows")
    fields = {"opened_at": -OPENED_HOURS_AGO, **ticket.fields}
    row = {name: _raw_value(demo, table, name, value) for name, value in fields.items()}
    if fields.get("state") in ("Resolved", "Closed") and "resolved_at" in table.fields:
        row.setdefault("resolved_at", row.get("closed_at", times.now()))
    end = row.get("resolved_at") or row.get("closed_at") or times.now()
    if not row["opened_at"] <= end <= times.now():
        raise ValueError("it must be opened before it ends, and both in the past")
    row = {"number": ticket.number, "sys_updated_on": end, **row}
    if table is INCIDENT:
        # The instance starts SLAs only when a write gives the incident its priority.
        [added] = demo.insert(table.name, [row | {"priority": ""}])
        demo.update(table.name, ticket.number, {k: added[k] for k in ("impact", "sys_updated_on")})
    else:
        [added] = demo.insert(table.name, [row])
    demo.insert("sys_journal_field", list(_entries(demo, ticket, added, end)))


def _entries(
    demo: DemoInstance, ticket: Ticket, row: dict[str, str], end: str
) -> Iterator[dict[str, str]]:
    opened = times.parse(row["opened_at"])
    gap = (times.parse(end) - opened) / (len(ticket.journal) + 1)
    for place, (author, journal, text) in enumerate(ticket.journal, start=1):
        yield {
            "element": journal,
            "element_id": row["sys_id"],
            "value": text,
            "sys_created_on": times.stamp(opened + place * gap),
            "sys_created_by": _named(demo, "sys_user", author)["user_name"],
        }


def _raw_value(demo: DemoInstance, table: Table, name: str, value: str | float) -> str:
    if (field := table.fields.get(name)) is None or field.is_journal:
        raise ValueError(f"{table.name} takes no field {name}")
    if field.kind is Kind.DATE_TIME:
        return times.stamp(datetime.now(UTC) + timedelta(hours=float(value)))
    if not isinstance(value, str):
        return str(value).lower().removesuffix(".0")
    if field.choices and value:
        by_label = {label: raw for raw, label in field.choices.items()}
        if value not in by_label:
            raise ValueError(f"{name} is one of {', '.join(by_label)}, not {value!r}")
        return by_label[value]
    if field.reference and value:
        return _named(demo, field.reference, value)["sys_id"]
    if field.max_length and len(value) > field.max_length:
        raise ValueError(f"{name} has more than {field.max_length} characters")
    return value


def _named(demo: DemoInstance, table: str, name: str) -> dict[str, str]:
    if rows := demo.rows(table, f"{TABLES[table].display_field}={name}"):
        return rows[0]
    raise ValueError(f"{table} has no record {name!r}")
