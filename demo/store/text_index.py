"""The keyword index of tasks and articles: kept in step with their rows, and searched."""

import json
import re
import sqlite3
from collections.abc import Collection

from demo.fields import Kind
from demo.schema import family

_ARTICLE_BODY = " || ' ' || ".join(
    {
        name: None
        for table in family("kb_knowledge")
        for name, field in table.fields.items()
        if field.kind is Kind.HTML
    }
)
_JOURNAL = "SELECT group_concat(value, ' ') FROM sys_journal_field WHERE element_id = t.sys_id"
_BODIES = {
    "task": f"description || ' ' || close_notes || ' ' || coalesce(({_JOURNAL}), '')",
    "kb_knowledge": f"meta || ' ' || wiki || ' ' || without_tags({_ARTICLE_BODY})",
}
_LISTED = "sys_id IN (SELECT value FROM json_each(?))"

_PIECE = re.compile(r'"[^"]*"|[^\s"]+')
_WORD = re.compile(r"[^\W_]+")
_STOP_WORD = re.compile(
    "a|an|and|are|as|at|be|by|for|from|how|i|in|is|it|not|of|on|or|that|the|this|to|was|what|with"
)


def refresh(connection: sqlite3.Connection, root: str, sys_ids: Collection[str]) -> None:
    if root in _BODIES and sys_ids:
        # FTS5 writes a new segment whenever the rowid goes down, hence the order.
        connection.execute(
            f"INSERT OR REPLACE INTO {root}_text (rowid, body) "
            f"SELECT _row, number || ' ' || short_description || ' ' || {_BODIES[root]} "
            f"FROM {root} t WHERE _row IN (SELECT _row FROM {root} WHERE {_LISTED}) ORDER BY _row",
            [json.dumps(list(sys_ids))],
        )


def remove(connection: sqlite3.Connection, root: str, sys_ids_json: str) -> None:
    if root in _BODIES:
        connection.execute(
            f"DELETE FROM {root}_text WHERE rowid IN (SELECT _row FROM {root} WHERE {_LISTED})",
            [sys_ids_json],
        )


def match_expression(text: str, any_word: bool = False) -> str:
    """The words of a `123TEXTQUERY321` term as an FTS5 expression. Empty if none counts.

    All are needed, unless upper-case OR or NOT says otherwise.
    """
    groups: list[list[str]] = []
    excluded: list[str] = []
    operator = ""
    for piece in _PIECE.findall(text):
        if piece in ("AND", "OR", "NOT"):
            operator = piece
            continue
        words = " ".join(_WORD.findall(piece))
        if words and not _STOP_WORD.fullmatch(words.lower()):
            phrase = f'"{words}"' + ("*" if piece.endswith("*") else "")
            if operator == "NOT":
                excluded.append(phrase)
            elif groups and (any_word or operator == "OR"):
                groups[-1].append(phrase)
            else:
                groups.append([phrase])
        operator = ""
    needed = " AND ".join(f"({' OR '.join(group)})" for group in groups)
    return f"({needed}) NOT ({' OR '.join(excluded)})" if needed and excluded else needed
