"""Compiles an encoded query to SQL. Like ServiceNow, it drops the terms it cannot use."""

import re
import sqlite3
from collections.abc import Sequence
from functools import partial

from demo import access
from demo.fields import Kind, Table
from demo.query import grammar, paths
from demo.query.conditions import OPERATORS, Condition, comparable
from demo.query.paths import FieldPath
from demo.schema import TABLES
from demo.session import Session
from demo.store.layout import SEARCHABLE
from demo.store.rows import class_condition
from demo.store.text_index import match_expression
from demo.web.messages import ApiError

_PAGES_TO_SORT = 4
_OPERATOR = "|".join(map(re.escape, sorted(OPERATORS, key=len, reverse=True)))
_CONDITION = re.compile(rf"([a-z0-9_.]+)({_OPERATOR})(.*)", re.DOTALL)
_KEYWORDS = re.compile(r"(123TEXTQUERY321|IR_AND_QUERY|IR_OR_QUERY)=(.*)", re.DOTALL)
_RELATED = re.compile(r"RLQUERY(\w+)\.(\w+),(>=|<=|!=|=|>|<)(\d+)[^^]*\^?(.*)", re.DOTALL)


class Selection:
    """The rows of a table that match a query, whether or not the account may read them."""

    def __init__(self, session: Session, table: Table, encoded: str) -> None:
        self.session = session
        self.table = table
        self._parameters: dict[str, str | float] = {}
        self._dropped_a_term = False
        self._counted: int | None = None
        query = grammar.parse(encoded)
        self._where = self._filter(table, "t", query)
        if self._dropped_a_term and session.policy.invalid_query_returns_no_rows:
            self._where = "0"
        self.order = ", ".join(
            f"{comparable(path.displayed())}{' DESC' if ordering.descending else ''}"
            for ordering in query.orderings
            if (path := paths.resolve(table, ordering.field_name)) and not path.field.is_journal
        )

    def select(self, columns: Sequence[str], ending: str = "") -> sqlite3.Cursor:
        """Run a SELECT over the matching rows, which have the alias `t`."""
        sql = f"SELECT {', '.join(columns)} FROM {self.table.root} t WHERE {self._where} {ending}"
        return self.session.connection.execute(sql, self._parameters)

    def count(self) -> int:
        self._counted = int(self.select(["count(*)"]).fetchone()[0])
        return self._counted

    def page(self, columns: Sequence[str], limit: int, offset: int) -> list[tuple[str, ...]]:
        """The readable rows among those at these positions: the limit applies first."""
        allowed = access.readable(self.session.account, self.table, "t")
        if self._counted is not None and self._counted <= offset:
            return []
        # To save a sort SQLite would walk an index of the whole table, unless a plus hides it.
        is_few = self._counted is not None and self._counted <= _PAGES_TO_SORT * limit
        order = f"ORDER BY {'+' * is_few}{self.order}" if self.order else ""
        found = self.select([allowed, *columns], f"{order} LIMIT {limit} OFFSET {offset}")
        return [row[1:] for row in found.fetchall() if row[0]]

    def bind(self, value: str | float) -> str:
        name = f"p{len(self._parameters)}"
        self._parameters[name] = value
        return f":{name}"

    def _filter(self, table: Table, alias: str, query: grammar.Query) -> str:
        blocks = []
        for block in query.blocks:
            groups = (
                " OR ".join(f"({sql})" for term in group if (sql := self._term(table, alias, term)))
                for group in block
            )
            blocks.append(" AND ".join(f"({group})" for group in groups if group) or "1")
        return f"{class_condition(table, alias)} AND ({' OR '.join(blocks)})"

    def _term(self, table: Table, alias: str, term: str) -> str:
        try:
            if keywords := _KEYWORDS.fullmatch(term):
                return self._keywords(table, alias, keywords[2], keywords[1] == "IR_OR_QUERY")
            if related := _RELATED.fullmatch(term):
                return self._related(alias, related)
            if condition := _CONDITION.fullmatch(term):
                return self._condition(table, alias, *condition.groups())
        except (ValueError, OverflowError):
            pass
        self._dropped_a_term = True
        return ""

    def _condition(self, table: Table, alias: str, name: str, operator: str, text: str) -> str:
        path = self._path(table, alias, name)
        stored_field = partial(self._stored_path, table, alias)
        if not path.field.is_journal:
            return Condition(self.session, path, self.bind, stored_field).sql(operator, text)
        entry = FieldPath(f"{alias}_entry", (), TABLES["sys_journal_field"], "value")
        test = Condition(self.session, entry, self.bind, stored_field).sql(operator, text)
        if path.field.kind is Kind.JOURNAL:
            test += f" AND {entry.alias}.element = '{path.name}'"
        entries = f"SELECT element_id FROM sys_journal_field {entry.alias} WHERE {test}"
        return f"{path.sibling('sys_id').sql()} IN ({entries})"

    def _path(self, table: Table, alias: str, name: str) -> FieldPath:
        if (path := paths.resolve(table, name, alias)) is None:
            raise ValueError("unknown field")
        if not access.may_read_field(self.session, path.name):
            detail = "Field(s) present in the query do not have permission to be read"
            raise ApiError(403, "Insufficient rights to query records", detail)
        return path

    def _stored_path(self, table: Table, alias: str, name: str) -> FieldPath:
        if (path := self._path(table, alias, name)).field.is_journal:
            raise ValueError("a journal cannot be compared")
        return path

    def _keywords(self, table: Table, alias: str, text: str, any_word: bool) -> str:
        if table.root not in SEARCHABLE:
            raise ValueError("the table has no text index")
        if not (expression := match_expression(text, any_word)):
            return "0"
        index = f"{table.root}_text"
        matches = f"SELECT rowid FROM {index} WHERE {index} MATCH {self.bind(expression)}"
        return f"{alias}._row IN ({matches})"

    def _related(self, alias: str, term: re.Match[str]) -> str:
        name, reference, sign, count, encoded = term.groups()
        if name not in TABLES:
            raise ValueError("unknown table")
        table, inner = TABLES[name], f"{alias}_related"
        link = self._stored_path(table, inner, reference).sql()
        where = self._filter(table, inner, grammar.parse(encoded))
        matches = f"SELECT count(*) FROM {table.root} {inner} WHERE {link} = {alias}.sys_id"
        return f"({matches} AND {where}) {sign} {self.bind(float(count))}"
