"""A plan's groupings, time bucket and view."""

from typing import Any

from services.analysis.errors import Unclear
from services.analysis.insights.offers import BESIDE_THE_TEAM
from services.analysis.parsing.amounts import in_unit
from services.analysis.parsing.findings import Findings, Senseless
from services.analysis.parsing.when import When
from services.analysis.plan import UNRANKED, Measure, Plan
from services.analysis.ticket_data import TicketData
from services.analysis.wording import unit_of
from services.servicenow.filters import ASSIGNED_TO_ME, IN_MY_GROUPS, Filter, OneOf

UNSHAPED: dict[str, Any] = {**UNRANKED, "having": None, "across": None, "bands": []}


def with_groups(plan: Plan, when: When, found: Findings, is_same: bool, dropped: str) -> Plan:
    """A follow-up's grouping or time bucket takes the place of both, unless it is added."""
    groups, unit = _groups(plan, found), found.choose("per")
    if dropped == "grouping" or ((groups or unit) and is_same and not found.choose("also")):
        is_new_step = bool(unit and when.unit and not groups)  # "Weekly instead" keeps the lines.
        plan, when.unit = plan.replace(**UNSHAPED, groups=plan.groups * is_new_step), ""
    when.unit, all_groups = unit or when.unit, list(dict.fromkeys([*plan.groups, *groups]))
    if all_groups[2:]:
        raise Unclear("A result has two groupings at most.", "Filter by the third instead.")
    plan = plan.replace(groups=all_groups)
    if (groups and plan.view in ("trend", "themes", "review")) or (unit and plan.has_two_periods):
        plan, when.against = plan.replace(view="result"), None
    if plan.measure.kind == "list" and (groups or unit):
        return plan.replace(measure=Measure())
    if plan.measure.kind == "list" and (plan.groups or when.unit):
        when.unit = ""
        return plan.replace(**UNSHAPED, groups=[])
    if plan.measure == Measure(kind="share") and when.unit and plan.filters and not plan.groups:
        # Over time, the share of some tickets is that of each period's tickets.
        return plan.replace(filters=[], measure=Measure(kind="share", where=plan.filters))
    return plan


def with_view(plan: Plan, when: When, found: Findings, is_same: bool) -> Plan:
    head, view = found.choose("head"), found.choose("view")
    if view == "peers" or (head == "review" and _analyst(plan, found)):
        return _beside_the_team(plan, found)
    if head in ("themes", "review"):
        if plan.groups and not is_same:
            raise Senseless
        when.unit = ""
        return plan.replace(view=head, groups=[])
    if targets := found.numbers.get("target"):
        target = in_unit(targets[0][0], unit_of(plan, found.columns.dataset).strip("%"))
        return plan.replace(view="result", target=target)
    if not view:
        return plan
    if plan.measure.kind == "list":
        plan = plan.replace(**UNSHAPED, measure=Measure())
    if view == "trend" and (plan.groups or plan.measures[1:]):
        when.unit = when.unit or "auto"
        return plan.replace(view="result")
    if when.unit == "auto" or not (view == "trend" or found.choose("per")):
        when.unit = ""
    is_of_now = {found.columns.find("age"), found.columns.find("idle")} & set(plan.field_names)
    if view == "trend" and not (is_of_now or plan.measures):
        when.unit = when.unit or "auto"
    if view in ("why", "spike"):
        return plan.replace(view="why", measures=plan.measures[:1])
    return plan.replace(view=view)


def _groups(plan: Plan, found: Findings) -> list[str]:
    choose, columns = found.choose, found.columns
    implied = [name] if (name := choose("by")) else []
    implied += [name] if implied and (name := choose("by.second")) else []
    groups = [*map(columns.need, implied), *found.named.get("by", [])]
    if choose("date") == "resolved" and (resolver := columns.find("resolved_by")):
        groups = [resolver if each == columns.find("assigned_to") else each for each in groups]
    if "band" in found.numbers and not groups:
        groups = [columns.need("age")]
    chosen = [each for each in plan.filters if isinstance(each, OneOf) and not each.negate]
    apart = [each.field for each in chosen if each.values[1:] and each.field not in groups]
    return groups + apart[:1] if apart and choose("versus") else groups


def _analyst(plan: Plan, found: Findings) -> Filter | None:
    doers = set(map(found.columns.find, ("assigned_to", "resolved_by")))
    named = (f for f in plan.filters if isinstance(f, OneOf) and f.field in doers)
    return ASSIGNED_TO_ME if ASSIGNED_TO_ME in plan.filters else next(named, None)


def _beside_the_team(plan: Plan, found: Findings) -> Plan:
    """The team is found from the analyst's tickets, so one that is named is left out."""
    if not (analyst := _analyst(plan, found)):
        raise Senseless
    columns, teams = found.columns, (found.columns.find("assignment_group"), IN_MY_GROUPS.field)
    others = [each for each in plan.filters if each != analyst and each.field not in teams]
    if isinstance(analyst, OneOf):
        analyst = analyst.model_copy(update={"field": columns.need("assigned_to")})
    allowed = TicketData(columns.dataset).measure_names() * (found.choose("head") == "review")
    names = plan.measures or [name for name in BESIDE_THE_TEAM if name in allowed]
    return plan.replace(view="peers", filters=[analyst, *others], measures=names, groups=[])
