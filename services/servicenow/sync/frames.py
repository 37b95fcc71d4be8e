"""Turns copied rows into the typed frame that analysis and triage use."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from services.servicenow.filters import OPEN
from services.servicenow.query import TIME_FORMAT
from services.servicenow.records import kind_of
from services.servicenow.states import states_of
from services.servicenow.sync.columns import Columns, label_column
from services.servicenow.sync.slas import sla_status
from services.servicenow.sync.stored import ReadColumns
from services.servicenow.tables import INCIDENT, Kind

SLA_STATUS = "sla_status"

_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?"


def incident_frame(read: ReadColumns, columns: Columns, slas: pa.Table) -> pd.DataFrame:
    """A field that the account can read on no row has no column, rather than an empty one.

    It is built a column at a time, so that the raw rows are never in memory beside it.
    """
    order = pc.sort_indices(read(["number"])["number"])

    def in_order(*names: str) -> pa.Table:
        # One plain string column cannot hold more than 2 GB.
        return read(names).cast(pa.schema((name, pa.large_string()) for name in names)).take(order)

    # First, as the join takes half as much memory as the whole frame.
    status = sla_status(slas, in_order("sys_id")["sys_id"])
    typed = {}
    for name in columns.fields:
        rows = in_order(name, *[label_column(name)] * (name in columns.labelled))
        if rows[name].null_count < len(rows) or not len(rows):
            typed[name] = _typed(rows, name)
    if "state" in typed or "active" in typed:
        typed[OPEN.field] = _is_open(in_order("state", "active"))
    if status.null_count < len(status):
        typed[SLA_STATUS] = status.to_pandas()
    return pd.DataFrame(typed, copy=False)


def stored_values(read: ReadColumns) -> dict[str, dict[str, str]]:
    """For each standard choice field, the stored value behind each label in the frame."""
    found = {}
    for field in INCIDENT.fields.values():
        if field.kind == "choice":
            both = [field.name, labels := label_column(field.name)]
            pairs = read(both).group_by(both, use_threads=False).aggregate([])
            found[field.name] = {
                row[labels] or value: value
                for row in pairs.to_pylist()
                if (value := row[field.name])
            }
    return found


def _is_open(rows: pa.Table) -> "pd.Series":
    """By stored values, since an instance may rename its states or show them in any language."""
    is_finished = _text(rows["state"]).isin(states_of(INCIDENT.name).finished)
    return (~is_finished & ~_text(rows["active"]).isin(["false"])).astype("boolean")


def _typed(rows: pa.Table, name: str) -> "pd.Series":
    values = _text(rows[name])
    labels = _text(rows[label_column(name)]) if label_column(name) in rows.column_names else values
    known = INCIDENT.fields.get(name)
    match known.kind if known else _custom_kind(values, labels):
        case "time":
            return pd.to_datetime(values, format=TIME_FORMAT, utc=True, errors="coerce")
        case "duration":
            return pd.to_datetime(values, format=TIME_FORMAT, errors="coerce") - pd.Timestamp(0)
        case "date":
            return pd.to_datetime(values, format="%Y-%m-%d", errors="coerce")
        case "number":
            return pd.to_numeric(values, errors="coerce")
        case "boolean":
            return values.map({"true": True, "false": False}).astype("boolean")
        case "reference":
            return labels
        case _:
            return labels.where(labels.notna(), values)


def _text(column: pa.ChunkedArray) -> "pd.Series":
    series: pd.Series = pc.if_else(pc.equal(column, ""), None, column).to_pandas()
    return series


def _custom_kind(values: "pd.Series", labels: "pd.Series") -> Kind:
    """With no access to `sys_dictionary`, the values themselves have to tell."""
    pairs = pd.DataFrame({"value": values, "label": labels}).dropna(subset="value")
    pairs = pairs.drop_duplicates().fillna("")
    if pairs.empty:
        return "text"
    # A choice also has digits for values, but words for labels.
    is_shown_as_number = pairs["label"].str.fullmatch(r"-?[\d.,' \xa0]+").all()
    if is_shown_as_number and pairs["value"].str.fullmatch(_NUMBER).all():
        return "number"
    kinds = set(map(kind_of, pairs["value"], pairs["label"]))
    return kinds.pop() if len(kinds) == 1 else "text"
