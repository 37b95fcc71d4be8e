"""One colour for each value, the same in every chart. All have 3:1 contrast on light and dark."""

from collections.abc import Sequence
from typing import Any

from services.analysis.compiler.keys import Key
from services.analysis.dataset import Dataset
from services.analysis.fields import EMPTY_LABEL

BLUE, ORANGE, GREEN, RED, GREY = "#3b7dd8", "#d9730d", "#1f9d6b", "#d64545", "#858c96"
PALETTE = (
    BLUE,
    ORANGE,
    GREEN,
    "#9a66d1",
    RED,
    "#1597ad",
    "#cf5aa0",
    "#a68a0d",
    "#a1705a",
    "#6f9a2c",
)
BY_SEVERITY = (RED, ORANGE, BLUE, GREEN, "#9a66d1")
SEVERITY_ROLES = ("priority", "impact", "urgency")
SLICE_STYLES: dict[str, dict[str, Any]] = {
    "pie": {"insidetextfont": {"color": "black"}},
    "sunburst": {"insidetextfont": {"color": "black"}, "leaf": {"opacity": 1}},
}


def legible(figure: dict[str, Any]) -> dict[str, Any]:
    """Plotly writes on slices in white, which falls short of WCAG AA on a plan's colours."""
    traces = [trace | SLICE_STYLES.get(trace.get("type"), {}) for trace in figure["data"]]
    return figure | {"data": traces}


def colours(key: Key, labels: Sequence[str], dataset: Dataset) -> dict[str, str]:
    fixed = _fixed_colours(key, dataset) | {EMPTY_LABEL: GREY}
    taken = {fixed[label] for label in labels if label in fixed}
    spare = iter([colour for colour in PALETTE if colour not in taken] + [*PALETTE] * len(labels))
    return {label: fixed.get(label) or next(spare) for label in labels}


def has_meaningful_colours(key: Key, dataset: Dataset) -> bool:
    return any(key.field is dataset.roles.get(role) for role in (*SEVERITY_ROLES, "sla_met"))


def _fixed_colours(key: Key, dataset: Dataset) -> dict[str, str]:
    if key.field is dataset.roles.get("sla_met"):
        return dict(zip(key.field.flag_labels, (GREEN, RED), strict=True))
    if key.order and has_meaningful_colours(key, dataset):
        # A priority keeps its colour in a file that lacks the ones above it.
        ranks = [
            int(label[0]) - 1 if label[0] in "12345" else n for n, label in enumerate(key.order)
        ]
        return {label: BY_SEVERITY[n] for label, n in zip(key.order, ranks, strict=True) if n < 5}
    usual = key.order or ([] if key.unit else dataset.values(key.field))
    return dict(zip(usual, PALETTE, strict=False))
