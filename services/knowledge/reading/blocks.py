"""The structure of Markdown: its blocks, and the sentences of its prose."""

import re
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from services.text.sentences import LIST_MARK, sentences

Kind = Literal["heading", "code", "row", "step", "bullet", "prose"]

_LABELLED_ITEM = re.compile(r"- (?:[a-z]|[ivx]+|\d+(?:\.\w+)+)\) ", re.I)
_HEADING = re.compile(r"#{1,6} \S")
_KINDS: dict[str, Kind] = {"heading_open": "heading", "fence": "code", "paragraph_open": "prose"}


@dataclass(frozen=True)
class Block:
    """What chunking keeps whole. A list item includes all that is indented beneath it."""

    kind: Kind
    text: str
    header: str = ""
    """For a table row, the lines that head its table."""


def _ends_item(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark would take an unindented line after a step for a part of that step."""
    return silent and state.sCount[line] < state.blkIndent


# Text from PDFs and plain fields comes here too, so indents, `>` and `---` mean nothing special.
_PARSER = MarkdownIt("zero", {"maxNesting": 100})
_PARSER.enable(["heading", "fence", "list", "table"]).disable("inline")
_PARSER.block.ruler.before("paragraph", "ends_item", _ends_item, {"alt": ["paragraph"]})


def blocks(markdown: str) -> list[Block]:
    """The parser only says where each block lies, so the text stays exactly as it was written."""
    lines = re.split(r"\r\n?|\n", markdown)
    found: list[Block] = []
    for token in _PARSER.parse("\n".join(map(_as_commonmark, lines))):
        own = lines[slice(*token.map)] if token.map else []
        text = "\n".join(own).rstrip()
        if token.type == "list_item_open" and token.level == 1:
            is_step = token.info or _LABELLED_ITEM.match(text)
            found.append(Block("step" if is_step else "bullet", text))
        elif token.level > 0 or not text:
            continue
        elif token.type == "table_open" and len(own) > 2:
            found += _rows(own[2:], header="\n".join(own[:2]))
        elif token.type == "table_open" or all(line.startswith("|") for line in own):
            found += _rows(own, header="")
        elif token.type in _KINDS:
            found.append(Block(_KINDS[token.type], text))
    return found


def _rows(lines: list[str], header: str) -> list[Block]:
    return [Block("row", line, header) for line in lines if line.strip("|-: ")]


def _as_commonmark(line: str) -> str:
    """Escapes marks that pasted text has by chance, such as `+`, a lone `#` or a row of `~`."""
    if _HEADING.match(line):
        return line
    if not (mark := LIST_MARK.match(line)):
        return re.sub(r"^(\s*)(?=[-+*~#\d])", r"\1\\", line)
    if mark[1]:  # In CommonMark, only step 1 may follow straight on from prose.
        return line.replace(mark[1], "1".zfill(len(mark[1])), 1)
    return line.replace("\u2022", "-")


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
    parts = re.split(r"(?<!\\)\|", row.strip().strip("|"))
    return [part.strip().replace("\\|", "|") for part in parts]


def row_as_sentence(row: Block) -> str:
    """A row means little without its table's header."""
    names, values = cells(row.header.split("\n")[0]), cells(row.text)
    if len(names) != len(values):
        names = [""] * len(values)
    labelled = [
        f"{name}: {value}" if name else value
        for name, value in dict.fromkeys(zip(names, values, strict=True))
        if value
    ]
    return "; ".join(part.rstrip(".") for part in labelled) + "."


def lines_of(block: Block) -> list[str]:
    """A paragraph's sentences, or any other block as one line."""
    if block.kind == "row":
        return [row_as_sentence(block)]
    if block.kind == "code":
        return [" ".join(line for line in block.text.split("\n") if "```" not in line)]
    text = " ".join(LIST_MARK.sub("", block.text).split())
    return sentences(text) if block.kind == "prose" else [text]
