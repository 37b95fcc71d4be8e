"""Shapes rows as the Table API does in its three display modes.

The work is done a column at a time and once per distinct value, which keeps large pages cheap.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from demo import access
from demo.api.display import display_values
from demo.fields import Table
from demo.query import paths
from demo.query.paths import FieldPath
from demo.query.selection import Selection
from demo.schema import TABLES, TASK
from demo.session import Session
from demo.web.messages import Request

Record = dict[str, object]


class Display(StrEnum):
    RAW = "false"
    LABELS = "true"
    BOTH = "all"

    @classmethod
    def of(cls, request: Request) -> "Display":
        asked = request.params.get("sysparm_display_value", "").lower()
        return next((mode for mode in cls if mode == asked), cls.RAW)


@dataclass(frozen=True)
class Projection:
    """The fields to give (all, if none is named) and the form to give them in."""

    names: Sequence[str] = ()
    display: Display = Display.RAW
    links: bool = True

    @classmethod
    def of(cls, request: Request) -> "Projection":
        links = not request.flag("sysparm_exclude_reference_link")
        return cls(request.names("sysparm_fields"), Display.of(request), links)

    def read(self, selection: Selection, limit: int, offset: int = 0) -> list[Record]:
        session = selection.session
        shown = {
            name: path
            for name in self.names or selection.table.fields
            if (path := paths.resolve(selection.table, name))
            and access.may_read_field(session, path.name)
        }
        rows = selection.page([_source(session, path) for path in shown.values()], limit, offset)
        if not (rows and shown):
            return [{} for _ in rows]
        columns = [
            self._column(session, path, values)
            for path, values in zip(shown.values(), zip(*rows, strict=True), strict=True)
        ]
        return [dict(zip(shown, cells, strict=True)) for cells in zip(*columns, strict=True)]

    def _column(self, session: Session, path: FieldPath, values: Sequence[str]) -> Iterable[object]:
        if not _differs_by_class(path):
            cells = self._cells(session, path.table, path.name, set(values))
            return map(cells.__getitem__, values)
        by_class = {}
        for tagged in set(values):
            class_name, _, value = tagged.partition(":")
            table = TABLES.get(class_name, path.table)
            by_class[tagged] = self._cells(session, table, path.name, {value})[value]
        return map(by_class.__getitem__, values)

    def _cells(
        self, session: Session, table: Table, name: str, values: set[str]
    ) -> Mapping[str, object]:
        field = table.fields[name]
        raw = {value: "" if field.is_journal else value for value in values}
        labels = (
            raw if self.display is Display.RAW else display_values(session, table, name, values)
        )
        cells: dict[str, object] = dict(labels)
        if self.display is Display.BOTH:
            cells = {value: {"display_value": labels[value], "value": raw[value]} for value in raw}
        if field.reference and self.links:
            for value in values - {""}:
                cell = {"link": f"{session.base_url}/api/now/table/{field.reference}/{value}"}
                if self.display is not Display.RAW:
                    cell = {"display_value": labels[value] or ""} | cell
                cells[value] = cell if self.display is Display.LABELS else cell | {"value": value}
        return cells


def _differs_by_class(path: FieldPath) -> bool:
    """State 3 is On Hold for an incident and Closed for a change."""
    return path.table is TASK and path.name == "state"


def _source(session: Session, path: FieldPath) -> str:
    if path.field.is_journal:
        return path.sibling("sys_id").sql(session.account)
    value = path.sql(session.account)
    if _differs_by_class(path):
        return f"{path.sibling('sys_class_name').sql(session.account)} || ':' || {value}"
    return value
