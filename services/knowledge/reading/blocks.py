"""The structure of Markdown: its blocks, and the sentences of its prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

Kind = Literal["heading", "code", "row", "step", "bullet", "prose"]

LIST_MARK = re.compile(r"\s*(?:(\d{1,3})[.)]|[-*\u2022])\s+")
_TABLE_RULE = re.compile(r"\|[\s|:-]*-[\s|:-]*")
_SENTENCE_END = re.compile(r"[.!?][\"')\u201d]?(?: ?\[\d+\])*(\s+)(?=[^\sa-z\[])")
_NOT_AN_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|Mrs?|Ms|Dr|St|No|approx|ext|[ap]\.m|U\.S)|^\s*\d{1,3})\.$"
)


@dataclass(frozen=True)
class Block:
    """What chunking keeps whole. A list item includes all that is indented beneath it."""

    kind: Kind
    text: str
    header: str = ""
    """For a table row, the lines that head its table."""


def blocks(markdown: str) -> list[Block]:
    found: list[Block] = []
    for lines in _grouped_lines(markdown):
        kind = _kind(lines[0])
        if kind != "row":
            found.append(Block(kind, "\n".join(lines).rstrip()))
            continue
        body = 2 if len(lines) > 2 and _TABLE_RULE.fullmatch(lines[1]) else 0
        header = "\n".join(lines[:body])
        found += [Block(kind, row, header) for row in lines[body:] if row.strip("|-: ")]
    return found


def _kind(line: str) -> Kind:
    if line.lstrip().startswith("```"):
        return "code"
    if re.match(r"#{1,6} \S", line):
        return "heading"
    if line.startswith("|"):
        return "row"
    if mark := LIST_MARK.match(line):
        return "step" if mark[1] else "bullet"
    return "prose"


def _grouped_lines(markdown: str) -> Iterator[list[str]]:
    group: list[str] = []
    fenced = False
    for line in markdown.split("\n"):
        if group and not fenced and not _continues(group, line):
            yield group
            group = []
        if group or line.strip():
            group.append(line)
        fenced ^= line.count("```") == 1 and line.lstrip().startswith("```")
    if group:
        yield group


def _continues(group: list[str], line: str) -> bool:
    kind = _kind(group[0])
    if kind in ("step", "bullet"):
        return _indent(line) > _indent(group[0]) or not line.strip()
    return kind in ("row", "prose") and bool(line.strip()) and _kind(line) == kind


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def joined(parts: list[Block]) -> str:
    """The blocks as Markdown again. Rows taken from a table get its header back."""
    text = ""
    for before, block in zip([None, *parts], parts, strict=False):
        same_run = before is not None and (before.kind, before.header) == (block.kind, block.header)
        if same_run and block.kind in ("row", "step", "bullet"):
            text += f"\n{block.text}"
        else:
            text += f"\n\n{block.header}\n{block.text}" if block.header else f"\n\n{block.text}"
    return text.strip("\n")


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def sentence_ends(text: str) -> Iterator[int]:
    """Where each sentence after the first begins."""
    for end in _SENTENCE_END.finditer(text):
        before = text[max(0, end.start() - 8) : end.start() + 1]
        if not _NOT_AN_END.search(before if end.start() < 8 else f"~{before}"):
            yield end.end()


def sentences(text: str) -> list[str]:
    cuts = [0, *sentence_ends(text), len(text)]
    return [part for start, end in pairwise(cuts) if (part := text[start:end].strip())]


def row_as_sentence(row: Block) -> str:
    """A row means little without its table's header."""
    names, values = cells(row.header.split("\n")[0]), cells(row.text)
    if len(names) != len(values):
        names = [""] * len(values)
    labelled = [
        f"{name}: {value}" if name else value
        for name, value in zip(names, values, strict=True)
        if value
    ]
    return "; ".join(part.rstrip(".") for part in labelled) + "."
