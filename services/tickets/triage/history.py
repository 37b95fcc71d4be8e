"""The parts of the copied incidents that triage learns from."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from services.search.embeddings import digests_of
from services.search.keywords import Ids, Rows
from services.servicenow.sync.projection import CopiedIncidents

FIELDS = {"group": "assignment_group", "category": "category"}
WORD_COLUMNS = ["sys_id", "number", "short_description", "description", *FIELDS.values()]
COLUMNS = [*WORD_COLUMNS, "opened_at", "sys_updated_on", "open"]
MAX_INCIDENTS = 100_000
"""The newest. Their vectors take 150 MB with the default model, and hours to make on a laptop."""
MAX_TEXT_CHARACTERS = 5000
"""What follows is mostly a pasted log or a quoted email."""


@dataclass(frozen=True)
class History:
    """One entry in each array for each incident that has any text, oldest first."""

    sys_ids: pd.Index
    numbers: pd.Index
    digests: Ids
    """Of the texts. Caches are keyed by these, so an edit elsewhere in a ticket costs nothing."""
    finished: NDArray[np.bool_]
    updated: pd.DatetimeIndex
    values: dict[str, pd.Categorical]
    """By the keys of `FIELDS`."""
    since: datetime | None
    is_partial: bool
    """These two are as in `CopiedIncidents`."""

    def __len__(self) -> int:
        return len(self.digests)

    def rows_of(self, key: str | None) -> Rows:
        """Where the incident with this number or sys_id is."""
        key = (key or "").strip()
        return np.flatnonzero((self.numbers == key.upper()) | (self.sys_ids == key))


def read_history(copied: CopiedIncidents) -> tuple[History, list[str]]:
    """With the texts, which are needed only while learning."""
    frame, since = copied.frame, copied.since
    opened = pd.to_datetime(frame.reindex(columns=["opened_at"])["opened_at"], utc=True)
    order = opened.reset_index(drop=True).sort_values(kind="stable", na_position="first")
    if len(order) > MAX_INCIDENTS:
        order = order.iloc[-MAX_INCIDENTS:]
        if pd.notna(oldest := order.iloc[0]):
            since = max(since or oldest, oldest)
    frame = frame.reindex(columns=COLUMNS).take(order.index.to_numpy())
    frame[WORD_COLUMNS] = frame[WORD_COLUMNS].astype("string")
    parts = (frame[name].fillna("").tolist() for name in ("short_description", "description"))
    texts = [plain_text(f"{title} {body}") for title, body in zip(*parts, strict=True)]
    frame = frame.loc[np.array([bool(text) for text in texts], dtype=np.bool_)]
    texts = list(filter(None, texts))
    is_open = frame["open"].astype("boolean").fillna(True)
    history = History(
        sys_ids=pd.Index(frame["sys_id"]),
        numbers=pd.Index(frame["number"].fillna(frame["sys_id"])),
        digests=digests_of(texts),
        finished=(~is_open).to_numpy(dtype=np.bool_),
        updated=pd.DatetimeIndex(pd.to_datetime(frame["sys_updated_on"], utc=True)),
        values={name: pd.Categorical(frame[field]) for name, field in FIELDS.items()},
        since=since,
        is_partial=copied.is_partial and len(copied.frame) < MAX_INCIDENTS,
    )
    return history, texts


def plain_text(text: str) -> str:
    """The one form in which an incident or a request is indexed, embedded and compared."""
    return " ".join(text.split())[:MAX_TEXT_CHARACTERS]
