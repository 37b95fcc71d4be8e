"""The current articles of a scope, as one account sees them now."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from services.batches import batched
from services.knowledge.scope import ARTICLES, KnowledgeScope
from services.servicenow.attachments import Attachment
from services.servicenow.errors import Forbidden, NoSuchTable, ServiceNowError
from services.servicenow.instance import ServiceNow
from services.servicenow.journal import without_markup
from services.servicenow.query import EVERYTHING, Query, checked_name, equals, is_empty, one_of
from services.servicenow.records import Record
from services.servicenow.tables import field_label
from services.text.markup import from_html, tidy
from services.text.wiki import from_wiki

BODIES_PER_REQUEST = 100
BLOCKS = "kb_knowledge_block"

_PUBLISHED = equals("workflow_state", "published")
_BLOCK_NUMBER = re.compile(r"\bKBB\d{7}\b")
_REFUSALS = (400, 403, 404)
_IDENTITY = ("number", "sys_updated_on", "sys_mod_count")
_STANDING = ("workflow_state", "valid_to", "active", "latest", "version", "sys_class_name")
_BODY = ("article_type", "text", "wiki")
_NOT_SECTIONS = ("kb_knowledge_base", "kb_category")
_SECTION_ORDER = ("introduction", "question", "issue", "environment", "cause")


class Articles:
    """A ticket counts as an article here, with the chosen fields as its body."""

    def __init__(self, servicenow: ServiceNow, scope: KnowledgeScope) -> None:
        self.servicenow = servicenow
        self.scope = scope
        self.attachments_refused = False
        self._fields = [*_IDENTITY, *_STANDING, "kb_knowledge_base"]
        if not scope.is_articles:
            self._fields = list(_IDENTITY)

    def listing(self) -> dict[str, Record]:
        """Every current article by number, without its body."""
        return self._current(self.servicenow.records(self.scope.table, self._query(), self._fields))

    def without_valid_to(self) -> set[str]:
        """The numbers of the published articles that only an empty Valid to keeps out."""
        query = self._query() & is_empty("valid_to")
        with suppress(Forbidden):  # The account cannot read the field, so it keeps none out.
            rows = self.servicenow.records(ARTICLES, query, self._fields)
            return {row.number for row in rows if _is_published(row) and row.has("valid_to")}
        return set()

    def read(self, numbers: Sequence[str]) -> list[tuple[Record, str]]:
        """Those of `numbers` that are current and readable, each with its body as Markdown."""
        body = _BODY if self.scope.is_articles else self.scope.text_fields
        fields = [*self._fields, "short_description", *body]
        found = list(self._current(self._numbered(numbers, self._query(), fields)).values())
        if not self.scope.is_articles:
            return [(record, self._ticket_body(record)) for record in found]
        templates = self._templates(found)
        bodies = [_article_body(record, templates.get(record.sys_id)) for record in found]
        return list(zip(found, self._with_blocks(bodies), strict=True))

    def withdrawn(self, numbers: Sequence[str]) -> list[str]:
        """Those of `numbers` that this account can see to be retired or expired."""
        rows = list(self._numbered(numbers, EVERYTHING, self._fields))
        ended = {
            row.number for row in rows if row.value("workflow_state") in ("retired", "published")
        }
        return sorted(ended - set(self._current(rows)))

    def attachments(
        self, records: Iterable[Record], *, everything: bool = False
    ) -> dict[str, list[Attachment]]:
        """By the article's sys_id. `everything` lists whole tables, in fewer requests."""
        by_record: dict[str, list[Attachment]] = defaultdict(list)
        files = self.servicenow.attachments
        if not self.scope.is_articles:
            return by_record
        try:
            if everything:
                listed = files.of_tables(sorted({ARTICLES, *map(_table_of, records)}))
            else:
                listed = files.of(record.sys_id for record in records)
        except ServiceNowError as error:
            if error.status not in _REFUSALS:
                raise
            self.attachments_refused = True
            return by_record
        self.attachments_refused = False
        for each in listed:
            by_record[each.record_id].append(each)
        return by_record

    def link(self, record: Record) -> str:
        if self.scope.is_articles:
            return self.servicenow.article_link(record.number)
        return self.servicenow.link(self.scope.table, record.sys_id)

    def _query(self) -> Query:
        query = _PUBLISHED if self.scope.is_articles else EVERYTHING
        if self.scope.filter:
            query &= self.servicenow.filter(self.scope.table, self.scope.filter)
        return query

    def _numbered(
        self, numbers: Sequence[str], query: Query, fields: list[str]
    ) -> Iterator[Record]:
        for batch in batched(numbers, BODIES_PER_REQUEST):
            rows = self.servicenow.records(
                self.scope.table, query & one_of("number", batch), fields
            )
            yield from (row for row in rows if row.number in batch)

    def _current(self, rows: Iterable[Record]) -> dict[str, Record]:
        """Each version is a row of its own with the same number. The newest one wins."""
        today = datetime.now().astimezone().date().isoformat()
        current = [row for row in rows if not self.scope.is_articles or _is_current(row, today)]
        return {row.number: row for row in sorted(current, key=_recency) if row.number}

    def _with_blocks(self, bodies: list[str]) -> list[str]:
        """A knowledge block stands in an article as its number, and has readers of its own."""
        numbers = sorted({number for body in bodies for number in _BLOCK_NUMBER.findall(body)})
        rows = self._numbered(numbers, _PUBLISHED, ["number", "text"])
        texts = {row.number: from_html(row.value("text")) for row in rows}
        return [_BLOCK_NUMBER.sub(lambda m: texts.get(m[0], ""), body).strip() for body in bodies]

    def _templates(self, records: list[Record]) -> dict[str, Record]:
        """A templated article keeps its body in the fields of a child table."""
        found: dict[str, Record] = {}
        for table in {_table_of(record) for record in records} - {ARTICLES}:
            ids = [record.sys_id for record in records if _table_of(record) == table]
            for batch in batched(ids, BODIES_PER_REQUEST):
                with suppress(Forbidden, NoSuchTable):
                    found |= {row.sys_id: row for row in self._whole_rows(table, batch)}
        return found

    def _whole_rows(self, table: str, ids: Sequence[str]) -> list[Record]:
        """Every field, since each desk makes templates of its own."""
        reply = self.servicenow.transport.read(
            f"/api/now/table/{checked_name(table)}",
            {"sysparm_query": one_of("sys_id", ids).encode(), "sysparm_limit": len(ids)},
        )
        return [Record.from_reply(table, row) for row in reply.result]

    def _ticket_body(self, record: Record) -> str:
        return "\n\n".join(
            f"{field_label(record.table, field)}: {text}"
            for field in self.scope.text_fields
            if (text := tidy(without_markup(record.label(field))))
        ) or tidy(record.title)


def _table_of(record: Record) -> str:
    return record.value("sys_class_name") or ARTICLES


def _is_current(row: Record, today: str) -> bool:
    """ServiceNow's search hides an article whose Valid to is empty, like one that has expired."""
    return _is_published(row) and row.values.get("valid_to", today)[:10] >= today


def _is_published(row: Record) -> bool:
    return (
        row.value("workflow_state") == "published"
        and row.value("active") != "false"
        and _table_of(row) != BLOCKS
    )


def _recency(row: Record) -> tuple[bool, list[int], str]:
    version = [int(part) for part in row.label("version").split(".") if part.isdecimal()]
    return row.flag("latest"), version, row.value("sys_updated_on")


def _article_body(record: Record, template: Record | None) -> str:
    text, wiki = from_html(record.value("text")), from_wiki(record.value("wiki"))
    body = (wiki or text) if record.value("article_type") == "wiki" else (text or wiki)
    sections = (
        [
            f"# {name.split('kb_', 1)[1].replace('_', ' ').capitalize()}\n\n{section}"
            for name in sorted(template.values, key=_section_place)
            if name.startswith(("kb_", "u_kb_")) and name not in _NOT_SECTIONS
            if (section := from_html(template.value(name))) and section not in body
        ]
        if template
        else []
    )
    return "\n\n".join([body, *sections]).strip()


def _section_place(field: str) -> tuple[int, str]:
    name = field.removeprefix("u_").removeprefix("kb_")
    return (_SECTION_ORDER.index(name) if name in _SECTION_ORDER else len(_SECTION_ORDER)), name
