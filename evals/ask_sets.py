"""The public question sets for Ask, and a demo instance that holds their articles."""

import gzip
import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from demo.server import DemoInstance
from evals.desks import analyst_desk
from services.desk import Desk


@dataclass(frozen=True)
class SetArticle:
    number: str
    title: str
    html: str


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    relevant: frozenset[str]
    """Article numbers."""
    answers: tuple[str, ...] = ()
    as_typed: str = ""
    """The conversation's last turn, of which `text` is the set's own rewriting."""
    history: tuple[str, ...] = ()
    """Questions and answers in turn."""


def workarena(data: Path) -> tuple[list[SetArticle], list[Question]]:
    rows = _lines(data / "workarena-kb" / "articles.jsonl")
    numbers = _numbers(rows)
    questions = [
        Question(
            row["id"],
            row["question"],
            frozenset(numbers[each] for each in row["relevant_ids"]),
            (row["answer"], *row["alternative_answers"]),
        )
        for row in _lines(data / "workarena-kb" / "questions.jsonl")
    ]
    return [SetArticle(numbers[row["id"]], row["title"], row["html"]) for row in rows], questions


def mtrag(data: Path, subset: str) -> tuple[list[SetArticle], list[Question]]:
    """Each passage of the pool is an article."""
    rows = _lines(data / "mtrag-cloud" / "articles.jsonl.gz")
    numbers = _numbers(rows)
    questions = [
        Question(
            row["id"],
            row["standalone_question"] or row["question"],
            frozenset(numbers[each] for each in row["relevant_ids"]),
            as_typed=row["question"],
            history=tuple(each["text"] for each in row["history"]),
        )
        for row in _lines(data / "mtrag-cloud" / "questions.jsonl")
        if row["set"] == subset and row["relevant_ids"]
    ]
    articles = [SetArticle(numbers[row["id"]], row["title"], _html(row["text"])) for row in rows]
    return articles, questions


@contextmanager
def desk_with(articles: Iterable[SetArticle], home: Path) -> Iterator[tuple[Desk, DemoInstance]]:
    """A plain analyst's desk. A `home` that was used before keeps its articles and vectors."""
    home.mkdir(parents=True, exist_ok=True)
    with DemoInstance(home / "instance.sqlite", seed=False) as demo:
        if not demo.rows("kb_knowledge"):
            rows = (
                {"number": each.number, "short_description": each.title, "text": each.html}
                for each in articles
            )
            demo.insert("kb_knowledge", (row | {"workflow_state": "published"} for row in rows))
        with analyst_desk(demo, home) as desk:
            yield desk, demo


def _lines(path: Path) -> list[dict[str, Any]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def _numbers(rows: list[dict[str, Any]]) -> dict[str, str]:
    return {row["id"]: f"KB{at:07}" for at, row in enumerate(rows, 1)}


def _html(text: str) -> str:
    paragraphs = [html.escape(part.strip()) for part in re.split(r"\n\s*\n", text) if part.strip()]
    return "".join(f"<p>{'<br>'.join(part.split(chr(10)))}</p>" for part in paragraphs)
