"""Code that picks rows, and code that lists them."""

from services.analysis.compiler.conditions import all_of, timestamp
from services.analysis.dataset import Dataset
from services.analysis.fields import Field, literal
from services.analysis.plan import Plan
from services.analysis.wording import fields_of

LISTED_ROLES = ("number", "short_description", "priority", "state", "assignment_group", "opened_at")
MOST_LISTED_COLUMNS = 8


def selection(plan: Plan, dataset: Dataset, needed: list[Field]) -> list[str]:
    """Leaves `rows`. Copying only the needed columns keeps a large table fast."""
    lines = []
    if any(field.uses_now for field in fields_of(plan, dataset)):
        lines.append(f"now = {timestamp(dataset.moment)}")
    if not plan.filters:
        return [*lines, "rows = df"]
    columns = list(dict.fromkeys(column for field in needed for column in field.columns))
    keep = all_of(plan.filters, dataset, "df")
    return [*lines, f"keep = {keep}", f"rows = df.loc[keep, {literal(columns)}]"]


def listing(plan: Plan, dataset: Dataset) -> list[str]:
    by = dataset.field(plan.measure.field) if plan.measure.field else dataset.main_time
    shown = [dataset.roles[role] for role in LISTED_ROLES if role in dataset.roles]
    if len(shown) < len(LISTED_ROLES) - 2:
        columns = [field for field in dataset.offered() if field.name in dataset.frame.columns]
        shown += columns[:MOST_LISTED_COLUMNS]
    shown += [by] if by else []
    lines = [*selection(plan, dataset, shown), "data = rows"]
    if by:
        is_rising = plan.sort == "ascending"
        order = f"sort_values(ascending={is_rising})"
        if plan.top:
            order = f"dropna().{'nsmallest' if is_rising else 'nlargest'}({plan.top})"
        lines.append(f"rows = data.loc[{by.code('data')}.{order}.index]")
    elif plan.top:
        lines.append(f"rows = data.head({plan.top})")
    labelled = {f"{f.label} ({f.unit})" if f.unit else f.label: f.code("rows") for f in shown}
    return [*lines, f"table = {frame_code(labelled)}"]


def frame_code(columns: dict[str, str]) -> str:
    lines = "".join(f"    {literal(name)}: {code},\n" for name, code in columns.items())
    return f"pd.DataFrame({{\n{lines}}})"
