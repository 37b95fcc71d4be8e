"""The standard fields of the tables that Deskhand covers.

They are listed here because a plain itil account cannot read `sys_dictionary`.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from services.text.record_numbers import prefix_of

Kind = Literal["text", "choice", "reference", "time", "date", "number", "boolean", "duration"]


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    kind: Kind = "text"
    refers_to: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    label: str
    number_prefix: str = ""
    fields: dict[str, Field] = field(default_factory=dict)


def _reference(name: str, label: str, table: str) -> Field:
    return Field(name, label, "reference", table)


_SYSTEM = (
    Field("sys_id", "Sys ID"),
    Field("sys_created_on", "Created", "time"),
    Field("sys_created_by", "Created by"),
    Field("sys_updated_on", "Updated", "time"),
    Field("sys_updated_by", "Updated by"),
    Field("sys_mod_count", "Updates", "number"),
)
_TASK = (
    Field("number", "Number"),
    Field("short_description", "Short description"),
    Field("description", "Description"),
    Field("state", "State", "choice"),
    Field("active", "Active", "boolean"),
    Field("priority", "Priority", "choice"),
    Field("impact", "Impact", "choice"),
    Field("urgency", "Urgency", "choice"),
    _reference("assignment_group", "Assignment group", "sys_user_group"),
    _reference("assigned_to", "Assigned to", "sys_user"),
    _reference("cmdb_ci", "Configuration item", "cmdb_ci"),
    _reference("business_service", "Service", "cmdb_ci"),
    _reference("location", "Location", "cmn_location"),
    Field("opened_at", "Opened", "time"),
    _reference("opened_by", "Opened by", "sys_user"),
    Field("closed_at", "Closed", "time"),
    Field("close_notes", "Close notes"),
    Field("reassignment_count", "Reassignment count", "number"),
    Field("correlation_id", "Correlation ID"),
)
_RESOLVED = (
    Field("resolved_at", "Resolved", "time"),
    _reference("resolved_by", "Resolved by", "sys_user"),
)


def _table(name: str, label: str, number_prefix: str, *fields: Field) -> Table:
    return Table(name, label, number_prefix, {each.name: each for each in (*fields, *_SYSTEM)})


INCIDENT = _table(
    "incident",
    "Incident",
    "INC",
    *_TASK,
    _reference("caller_id", "Caller", "sys_user"),
    Field("category", "Category", "choice"),
    Field("subcategory", "Subcategory", "choice"),
    Field("contact_type", "Channel", "choice"),
    Field("hold_reason", "On hold reason", "choice"),
    *_RESOLVED,
    Field("close_code", "Resolution code", "choice"),
    Field("close_notes", "Resolution notes"),
    Field("reopen_count", "Reopen count", "number"),
    _reference("problem_id", "Problem", "problem"),
    _reference("parent_incident", "Parent incident", "incident"),
)
PROBLEM = _table(
    "problem",
    "Problem",
    "PRB",
    *_TASK,
    Field("category", "Category", "choice"),
    Field("known_error", "Known error", "boolean"),
    Field("workaround", "Workaround"),
    Field("cause_notes", "Cause notes"),
    Field("fix_notes", "Fix notes"),
    *_RESOLVED,
)
CHANGE_REQUEST = _table(
    "change_request",
    "Change request",
    "CHG",
    *_TASK,
    Field("type", "Type", "choice"),
    Field("risk", "Risk", "choice"),
    Field("category", "Category", "choice"),
    _reference("requested_by", "Requested by", "sys_user"),
    Field("start_date", "Planned start date", "time"),
    Field("end_date", "Planned end date", "time"),
    Field("close_code", "Close code", "choice"),
)
REQUESTED_ITEM = _table(
    "sc_req_item",
    "Requested item",
    "RITM",
    *_TASK,
    _reference("cat_item", "Item", "sc_cat_item"),
    _reference("requested_for", "Requested for", "sys_user"),
    Field("quantity", "Quantity", "number"),
    Field("stage", "Stage", "choice"),
    Field("due_date", "Due date", "time"),
)
ARTICLE = _table(
    "kb_knowledge",
    "Knowledge article",
    "KB",
    Field("number", "Number"),
    Field("short_description", "Short description"),
    Field("workflow_state", "Workflow", "choice"),
    _reference("kb_knowledge_base", "Knowledge base", "kb_knowledge_base"),
    _reference("kb_category", "Category", "kb_category"),
    _reference("author", "Author", "sys_user"),
    Field("article_type", "Article type", "choice"),
    Field("text", "Article body"),
    Field("wiki", "Wiki"),
    Field("active", "Active", "boolean"),
    Field("published", "Published", "date"),
    Field("valid_to", "Valid to", "date"),
    Field("sys_class_name", "Class", "choice"),
)
TASK_SLA = _table(
    "task_sla",
    "Task SLA",
    "",
    _reference("task", "Task", "task"),
    _reference("sla", "SLA definition", "contract_sla"),
    Field("stage", "Stage", "choice"),
    Field("active", "Active", "boolean"),
    Field("has_breached", "Has breached", "boolean"),
    Field("start_time", "Start time", "time"),
    Field("end_time", "Stop time", "time"),
    Field("planned_end_time", "Breach time", "time"),
    Field("business_time_left", "Business time left", "duration"),
    Field("business_percentage", "Business elapsed percentage", "number"),
)

TICKET_TABLES = (INCIDENT, PROBLEM, CHANGE_REQUEST, REQUESTED_ITEM)
TABLES = {table.name: table for table in (*TICKET_TABLES, ARTICLE, TASK_SLA)}

_TABLE_BY_PREFIX = {each.number_prefix: each.name for each in TABLES.values() if each.number_prefix}


def table_named(name: str) -> Table:
    """A covered table, or one of which only the system fields are known."""
    return TABLES.get(name) or _table(name, name, "")


def table_of_number(number: str) -> str | None:
    """`incident` for INC0010001, and so on."""
    return _TABLE_BY_PREFIX.get(prefix_of(number) or "")


def caller_field(table: str) -> str:
    """Who a ticket was raised for."""
    callers = {
        "incident": "caller_id",
        "change_request": "requested_by",
        "sc_req_item": "requested_for",
    }
    return callers.get(table, "opened_by")


def field_label(table: str, name: str) -> str:
    if known := table_named(table).fields.get(name):
        return known.label
    return re.sub(r"[_.]", " ", name.removeprefix("u_")).capitalize()
