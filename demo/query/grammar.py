"""Splits an encoded query into its terms. `^OR` binds tighter than `^`, and `^NQ` loosest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TERM = re.compile(r"(?:\^\^|[^^])+")
RELATED_LIST = "RLQUERY"


@dataclass(frozen=True)
class Ordering:
    field_name: str
    descending: bool


@dataclass
class Query:
    """A row matches any one block; a block needs all its groups; a group needs any one term."""

    blocks: list[list[list[str]]] = field(default_factory=lambda: [[]])
    orderings: list[Ordering] = field(default_factory=list)


def parse(encoded: str) -> Query:
    query = Query()
    for term in _terms(encoded):
        if term.startswith("NQ"):
            query.blocks.append([])
            term = term.removeprefix("NQ")
        groups = query.blocks[-1]
        if term.startswith("ORDERBY"):
            name = term.removeprefix("ORDERBY")
            query.orderings.append(Ordering(name.removeprefix("DESC"), name.startswith("DESC")))
        elif term.startswith("OR") and groups:
            groups[-1].append(term.removeprefix("OR"))
        elif term not in ("", "EQ") and not term.startswith("GROUPBY"):
            groups.append([term.removeprefix("OR")])
    return query


def _terms(encoded: str) -> Iterator[str]:
    """A related-list query stays one term, with its own conditions still encoded."""
    pieces = iter(_TERM.findall(encoded))
    for piece in pieces:
        if piece.startswith(RELATED_LIST):
            inner = iter(lambda: next(pieces, "ENDRLQUERY"), "ENDRLQUERY")
            yield "^".join([piece, *inner])
        else:
            yield piece.replace("^^", "^")
