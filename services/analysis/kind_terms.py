"""Terms for SLA clocks and for particular kinds of ticket. `terms` has those that all share."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from services.analysis.choices import Choices
from services.analysis.fields import Field, literal
from services.analysis.terms import Roles, States, between
from services.servicenow.translations import label_key

NEXT_BREACH = "next_breach"
PROBLEM_OPEN = "problem_open"
SLA_OUTCOMES = {"response_sla_met": "response", "resolution_sla_met": "resolution"}
# A change's close codes, by stored value and by label, as ServiceNow ships them.
SUCCEEDED = {"successful": True, "successful issues": True, "successful with issues": True}
SUCCEEDED |= {"unsuccessful": False}
NOT_DELIVERED = ("closed incomplete", "closed skipped")


def sla_terms(columns: Mapping[str, Field]) -> Iterator[Field]:
    if (due := columns.get(NEXT_BREACH)) and due.kind == "time":
        meaning = "Due: when the next SLA breaches, of those that are still running in time."
        yield replace(due, label="Due", definition=meaning)
    for name, target in SLA_OUTCOMES.items():
        if (column := columns.get(name)) and column.kind == "flag":
            yield replace(
                column,
                label=f"{target.title()} SLA",
                definition=f"{target.title()} SLA: breached if one with that target has breached, "
                "and met if all have ended in time. One still running in time has no outcome.",
                flag_labels=("Met", "Breached"),
                flag_clauses=(f"that met their {target} SLA", f"that breached their {target} SLA"),
            )


def problem_terms(columns: Mapping[str, Field]) -> Iterator[Field]:
    if (column := columns.get(PROBLEM_OPEN)) and column.kind == "flag":
        clauses = ("linked to an open problem", "not linked to an open problem")
        yield replace(column, label="Open problem", flag_clauses=clauses)


def first_contact(roles: Roles) -> Iterator[Field]:
    if not roles.keys() >= {"resolved_at", "reassignment_count"}:
        return
    resolved = roles["resolved_at"]
    counts = [roles[role] for role in ("reassignment_count", "reopen_count") if role in roles]

    def code(frame: str) -> str:
        total = " + ".join(count.code(frame) for count in counts)
        return f'({total}).where({resolved.code(frame)}.notna()).astype("Float64").eq(0)'

    zeros = " and ".join(f"{count.label} is 0" for count in counts)
    yield Field(
        "first_contact",
        "First-contact outcome",
        "flag",
        (resolved.name, *(count.name for count in counts)),
        code,
        f"Resolved at first contact: it is resolved, and {zeros}. "
        "A ticket does not record how often the caller was in touch.",
        flag_labels=("First contact", "Later"),
        flag_clauses=("that were resolved at first contact", "that were resolved after it"),
    )


def change_success(close_code: Field, labels: list[str], choices: Choices) -> Iterator[Field]:
    stored = choices.stored_values.get(close_code.name, {})
    keys = {label: label_key(stored.get(label, label).replace("_", " ")) for label in labels}
    outcomes = {label: SUCCEEDED[key] for label, key in sorted(keys.items()) if key in SUCCEEDED}
    if outcomes:
        yield Field(
            "successful",
            "Change outcome",
            "flag",
            close_code.columns,
            lambda frame: f'{close_code.code(frame)}.map({literal(outcomes)}).astype("boolean")',
            "Successful: the close code is Successful, or Successful with issues. "
            "A change with no code, or with one of your instance's own, has no outcome.",
            flag_labels=("Successful", "Unsuccessful"),
            flag_clauses=("that were successful", "that were unsuccessful"),
        )


def fulfilment(roles: Roles, states: States, choices: Choices) -> Iterator[Field]:
    if not roles.keys() >= {"opened_at", "closed_at", "state"}:
        return
    state, english = roles["state"], choices.english("state")
    took = between(roles["opened_at"], roles["closed_at"])
    dropped = sorted(
        label
        for label, means in states.items()
        if means == "cancelled" or label_key(english.get(label, label)) in NOT_DELIVERED
    )
    yield Field(
        "time_to_fulfil",
        "Fulfilment time",
        "number",
        took.columns + state.columns,
        lambda frame: f"{took.code(frame)}.mask({state.code(frame)}.isin({literal(dropped)}))",
        "Fulfilment time: Closed minus Opened, around the clock. Empty for an item that was "
        "cancelled, skipped or closed incomplete.",
        unit="days",
    )
