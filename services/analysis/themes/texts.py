"""The text that stands for a ticket, and its two forms: an embedding and TF-IDF weights."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from services.analysis.roles import find_roles
from services.control import check_stop, emit
from services.events import Progress
from services.search.vectors import Vectors
from services.text.tokens import terms

Embed = Callable[[Sequence[str]], Vectors]
"""Gives a vector of length 1 for each text."""

MAX_CHARACTERS = 240
"""A ticket says what it is about at its start. Signatures, quoted mail and logs follow."""
EMBED_BATCH = 256
ROWS_AT_ONCE = 20_000
"""The whole texts of a large table would not fit in memory a second time."""
HASHED_TERMS = 2**20


def role_text(frame: pd.DataFrame, role: str) -> "pd.Series[str]":
    """The column that plays this role, with "" for what is empty or absent."""
    column = find_roles(frame.columns).get(role)
    if column is None:
        return pd.Series("", index=frame.index, dtype="string")
    return frame[column].astype("string").fillna("")


def openings(frame: pd.DataFrame) -> list[str]:
    """The start of each row's title and description, on one line."""
    found: list[str] = []
    for start in range(0, len(frame), ROWS_AT_ONCE):
        rows = frame.iloc[start : start + ROWS_AT_ONCE]
        titles, bodies = (role_text(rows, role) for role in ("short_description", "description"))
        # Cut first, so that a pasted log costs nothing, but with room for runs of white space.
        pairs = zip(titles.tolist(), bodies.str.slice(0, 8 * MAX_CHARACTERS).tolist(), strict=True)
        found += (" ".join(f"{title} {body}".split())[:MAX_CHARACTERS] for title, body in pairs)
    return found


def embedded(texts: Sequence[str], embed: Embed, label: str) -> Vectors:
    """In batches, with progress and Stop between them. There must be a text."""
    batches = []
    for done in range(0, len(texts), EMBED_BATCH):
        check_stop()
        emit(Progress(label=label, done=done, total=len(texts)))
        batches.append(embed(texts[done : done + EMBED_BATCH]))
    return np.concatenate(batches)


def tfidf(texts: Iterable[str]) -> sparse.csr_array:
    """A row of length 1 for each text, or of zeros if it has no term. There must be a text."""
    # It takes a second to import, which other questions should not pay.
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    def terms_unless_stopped(text: str) -> list[str]:
        check_stop()
        return terms(text)

    counts = HashingVectorizer(
        analyzer=terms_unless_stopped,
        n_features=HASHED_TERMS,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    ).transform(texts)
    counts = counts[:, np.union1d(counts.indices, [0])]
    weigher = TfidfTransformer(sublinear_tf=True).fit(counts)
    return sparse.csr_array(weigher.transform(counts, copy=False))
