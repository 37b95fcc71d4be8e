"""A row of widgets for each filter of a plan, and a box that adds another."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, get_args

import streamlit as st

from components.shared.safe_text import label
from services.analysis.dataset import Dataset
from services.analysis.fields import Field
from services.servicenow.filter_wording import LIMIT_NAMES
from services.servicenow.filters import Contains, During, Empty, Filter, Flag, OneOf, Range
from services.text.periods import Dates, Relation

HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}


def draw_field_box(
    name: str, fields: Sequence[Field], current: str | None, dataset: Dataset, key: str
) -> str | None:
    names = list(dict.fromkeys([*(field.name for field in fields), *filter(None, [current])]))
    index = names.index(current) if current else 0
    return st.selectbox(name, names, index, lambda name: dataset.field(name).label, key=key)


def draw_filters(title: str, filters: Sequence[Filter], dataset: Dataset, key: str) -> list[Filter]:
    """A filter that is unticked, or left blank, is dropped."""
    st.caption(title)
    rows, adding = st.container(gap="xsmall"), st.container()
    added = adding.multiselect(
        title,
        [field.name for field in dataset.offered()],
        format_func=lambda name: dataset.field(name).label,
        placeholder="Add a condition",
        key=f"{key}-added",
        **HIDDEN,
    )
    existing = [(f"{key}-{number}", old.field, old) for number, old in enumerate(filters)]
    edited = []
    for row_key, name, old in [*existing, *((f"{key}-new-{name}", name, None) for name in added)]:
        field = dataset.field(name)
        with rows.container(horizontal=True, vertical_alignment="center"):
            is_kept = st.checkbox(label(field.label), True, key=f"{row_key}-kept", width=170)
            new = _draw_filter(field, old, dataset, row_key)
        if is_kept and new:
            edited.append(new)
    return edited


def _draw_filter(field: Field, old: Filter | None, dataset: Dataset, key: str) -> Filter | None:
    if field.kind == "flag" and not isinstance(old, Empty):
        names = dict(zip((True, False), field.flag_labels, strict=True))
        index = int(isinstance(old, Flag) and not old.value)
        value = st.selectbox(label(field.label), names, index, names.__getitem__, key=key, **HIDDEN)
        return Flag(field=field.name, value=value)
    is_searched = isinstance(old, Contains) or (
        field.kind != "category" and not isinstance(old, OneOf)
    )
    is_text = field.kind in ("category", "text", "id")
    tests = ["contains", "lacks"] if is_text and is_searched else ["is", "is not"]
    tests = [*tests * (field.kind != "flag"), "is empty", "is filled in"]
    index = (len(tests) - 2) * isinstance(old, Empty) + getattr(old, "negate", False)
    test = st.selectbox("Test", tests, index, key=f"{key}-test", width=130, **HIDDEN)
    negate = bool(tests.index(test) % 2)
    if test in tests[-2:]:
        return Empty(field=field.name, negate=negate)
    if field.kind == "number":
        return _draw_range(field, old if isinstance(old, Range) else None, negate, key)
    if field.kind == "time":
        return _draw_period(field, old if isinstance(old, During) else None, negate, dataset, key)
    current = (
        old.texts if isinstance(old, Contains) else old.values if isinstance(old, OneOf) else []
    )
    known = [] if is_searched else dataset.values(field)
    options = list(
        dict.fromkeys([*(dataset.natural_order(field) or known if known else []), *current])
    )
    values = st.multiselect(
        label(field.label), options, current, key=key, accept_new_options=True, **HIDDEN
    )
    if values and is_searched:
        return Contains(field=field.name, texts=values, negate=negate)
    return OneOf(field=field.name, values=values, negate=negate) if values else None


def _draw_range(field: Field, old: Range | None, negate: bool, key: str) -> Range | None:
    limits = {}
    for strict, loose in (("above", "at_least"), ("below", "at_most")):
        name = strict if old and getattr(old, strict) is not None else loose
        words = f"{LIMIT_NAMES[name]} {field.unit or ''}".strip()
        limits[name] = st.number_input(
            words,
            value=getattr(old, name, None),
            placeholder=words,
            format="%g",
            key=f"{key}-{name}",
        )
    has_limit = any(limit is not None for limit in limits.values())
    return Range(field=field.name, negate=negate, **limits) if has_limit else None


def _draw_period(
    field: Field, old: During | None, negate: bool, dataset: Dataset, key: str
) -> During | None:
    relations = get_args(Relation)
    index = relations.index(old.relation) if old else 0
    relation = st.selectbox(
        "Relation", relations, index, key=f"{key}-relation", width=100, **HIDDEN
    )
    shown = [Dates.of(period.bounds(dataset.now)) for period in old.periods] if old else []
    before = [min(p.first for p in shown), max(p.last for p in shown)] if shown else []
    start = min([(dataset.span(field) or (dataset.now,))[0].date(), *before]) - timedelta(days=366)
    days = st.date_input(label(field.label), [*before], min_value=start, key=key, **HIDDEN)
    if not days:
        return None
    # Dates that were not touched stay as they were read, so that "last week" stays relative.
    is_same = old and list(days) == before
    periods = old.periods if old and is_same else [Dates(first=days[0], last=days[-1])]
    return During(field=field.name, periods=periods, relation=relation, negate=negate)
