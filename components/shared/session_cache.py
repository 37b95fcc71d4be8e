"""What this tab last read from ServiceNow, so that a rerun only draws."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar, cast

import streamlit as st

from services.changes.service import Changes
from services.desk import Desk

T = TypeVar("T")

REFRESH_SECONDS = 120


@dataclass(frozen=True)
class _Entry:
    key: Hashable
    value: object


def cached_read(desk: Desk, name: str, key: Hashable, read: Callable[[], T]) -> T:
    """Read again when `key` differs, after a refresh, and once a change has been applied."""
    key = (key, desk.service(Changes).store.count_applied())
    reads = st.session_state.setdefault("reads", {})
    if name not in reads or reads[name].key != key:
        reads[name] = _Entry(key, read())
    return cast(T, reads[name].value)


def refresh() -> None:
    st.session_state["reads"] = {}
    st.session_state["refreshed"] = time.monotonic()


@st.fragment(run_every=REFRESH_SECONDS / 4)
def auto_refresh() -> None:
    now = time.monotonic()
    if now - st.session_state.setdefault("refreshed", now) > REFRESH_SECONDS:
        refresh()
        st.rerun()
