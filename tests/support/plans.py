"""A plan in one short line, so that a test can state what a question should be read as."""

from services.servicenow.filters import Contains, During, Empty, Flag, OneOf
from services.text.periods import Calendar, Interval, Recent

SIGNS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<="}


def short(plan):
    measure = plan.measure
    what = [measure.field, measure.percentile and f"{measure.percentile:g}", measure.unit]
    inside = " ".join(filter(None, what)) or " & ".join(map(_condition, measure.where))
    parts = [f"{measure.kind}({inside})" if inside else measure.kind]
    if plan.filters:
        parts.append("if " + " & ".join(sorted(map(_condition, plan.filters))))
    if plan.groups:
        parts.append("by " + ",".join(plan.groups))
    if bucket := plan.bucket:
        parts.append(f"per {bucket.unit}({'/'.join(filter(None, (bucket.field, bucket.versus)))})")
    if plan.having:
        parts.append(f"having{_limits(plan.having)}")
    if plan.across:
        parts.append(f"then {plan.across}")
    if plan.is_ranked:
        end = "bottom" if plan.sort == "ascending" else "top"
        parts.append(f"{end} {plan.top or 'all'}{' each' * plan.top_within}")
    return " ".join(parts + [f"as {plan.chart}"] * (plan.chart != "auto"))


def _condition(condition):
    name = condition.field
    if isinstance(condition, Flag):
        return name if condition.value else f"!{name}"
    if isinstance(condition, Empty):
        return f"has {name}" if condition.negate else f"no {name}"
    if isinstance(condition, OneOf):
        text = f"{name}={'|'.join(condition.values)}"
    elif isinstance(condition, Contains):
        text = f"{name}~{'|'.join(condition.texts)}"
    elif isinstance(condition, During):
        text = f"{name} {condition.relation} {'|'.join(map(_period, condition.periods))}"
    else:
        text = name + _limits(condition)
    return f"!{text}" if condition.negate else text


def _limits(limits):
    named = [(sign, getattr(limits, name)) for name, sign in SIGNS.items()]
    return "".join(f"{sign}{limit:g}" for sign, limit in named if limit is not None)


def _period(period):
    if isinstance(period, Calendar):
        return f"{period.unit}-{period.ago}"
    if isinstance(period, Recent):
        return f"{period.count} {period.unit}s"
    if isinstance(period, Interval):
        return f"{period.start:%Y-%m-%d %H:%M}..{period.end:%Y-%m-%d %H:%M}"
    return f"{period.first}..{period.last}"
