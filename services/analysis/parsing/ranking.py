"""A plan's order, its limits on the results, its bands and its chart."""

from typing import Any

from services.analysis.measures.catalogue import CATALOGUE
from services.analysis.parsing.amounts import band_edges, limits_of
from services.analysis.parsing.findings import Findings, Senseless
from services.analysis.parsing.mentions import Amount
from services.analysis.parsing.shape import UNSHAPED
from services.analysis.plan import MAX_BANDS, Measure, Plan
from services.analysis.wording import unit_of
from services.servicenow.filters import During, Flag, Limits, Range

USUAL_TOP = 10
GOOD = {"sla_met", "response_sla_met", "resolution_sla_met", "first_contact", "successful"}
ORDERS = {"most": "descending", "least": "ascending"}


def with_ranking(plan: Plan, found: Findings) -> Plan:
    """Raises `Senseless` where a number or a ranking that was asked for would go unused."""
    top = next((int(amount.number) for amount, _ in found.numbers.get("top", [])), None)
    rank, is_list = found.choose("rank"), plan.measure.kind == "list"
    is_shaped = plan.view in ("result", "compare") and not is_list
    is_share_of_nothing = plan.measure == Measure(kind="share") and not plan.has_keys
    if (
        top == 0
        or is_share_of_nothing
        or (found.numbers.keys() & {"having", "band"} and not is_shaped)
    ):
        raise Senseless
    if plan.view in ("themes", "why"):
        return plan.replace(top=top or plan.top)
    if is_list:
        return _listed(plan, found, rank, top)
    can_rank = plan.has_keys or plan.measures
    if (top and not can_rank) or (rank and not (can_rank or plan.measure.kind in ("min", "max"))):
        raise Senseless
    if not is_shaped:
        return plan.replace(**UNSHAPED)
    parts = _summary(plan, found)
    if (rank or top) and can_rank:
        parts |= {"sort": _order(rank, plan), "top": top or plan.top}
        if len(plan.groups) + bool(plan.bucket) > 1 and found.choose("each"):
            parts |= {"top_within": True, "top": parts["top"] or 1}
        elif plan.bucket and plan.groups and not parts["top"]:
            parts["sort"] = "natural"
    if bands := [amount for amount, _ in found.numbers.get("band", [])]:
        parts["bands"] = _bands(bands, plan, found)
    if plan.measure.kind == "share" and plan.has_keys and not parts.get("across"):
        parts["measure"] = plan.measure.model_copy(update={"shows_counts": True})
    if plan.has_keys and (chart := found.choose("chart")):
        parts["chart"] = "none" if chart == "table" else chart
    return plan.replace(**parts)


def _listed(plan: Plan, found: Findings, rank: str, top: int | None) -> Plan:
    """What is due or planned is listed with the nearest first."""
    columns, by = found.columns, plan.measure.field
    ahead = (columns.find("due"), columns.find("start"))
    soon = [f.field for f in plan.filters if isinstance(f, During) and f.field in ahead]
    if soon and not by:
        return plan.replace(measure=Measure(kind="list", field=soon[0]), sort="ascending", top=top)
    if by and by not in ahead and columns.dataset.field(by).kind not in ("number", "time"):
        raise Senseless
    if not (top or (rank and by)):
        return plan
    return plan.replace(sort=_order(rank, plan), top=top or plan.top or USUAL_TOP)


def _order(rank: str, plan: Plan) -> str:
    if rank not in ("best", "worst"):
        return ORDERS.get(rank, plan.sort if plan.is_ranked else "descending")
    return "descending" if _is_higher_better(plan, rank) == (rank == "best") else "ascending"


def _is_higher_better(plan: Plan, rank: str) -> bool:
    if plan.measures:
        return CATALOGUE[plan.measures[0]].better >= 0
    for part in plan.measure.where:
        if isinstance(part, Flag):
            return (part.field in GOOD) == part.value
        if isinstance(part, Range):  # It is good to be under a limit.
            return part.above is None and part.at_least is None
    return plan.measure.kind == "count" and rank == "best"


def _summary(plan: Plan, found: Findings) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    if having := found.numbers.get("having"):
        unit = unit_of(plan, found.columns.dataset).strip("%")
        limits = [limits_of(amount, at, unit, found) for amount, at in having]
        parts["having"] = Limits(**{side: n for each in limits for side, n in each.items()})
    if summary := found.choose("summary"):
        parts["across"] = "mean" if summary == "average" else "count"
    if parts and not plan.has_keys:
        raise Senseless
    if summary == "average" and plan.measure.kind not in ("count", "sum", "distinct", "backlog"):
        del parts["across"]  # It is an average already.
    return parts


def _bands(bands: list[Amount], plan: Plan, found: Findings) -> list[float]:
    fields = map(found.columns.dataset.field, plan.groups)
    if (
        not (banded := next((each for each in fields if each.kind == "number"), None))
        or bands[MAX_BANDS // 2 :]
    ):
        raise Senseless
    return band_edges(bands, banded.unit)
