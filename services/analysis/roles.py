"""The columns that a service desk's tables usually have, and what people call them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    """`headers` identify the column, best first. `synonyms` only occur in questions."""

    label: str
    headers: str
    synonyms: str = ""


ROLES = {
    "number": Role(
        "Number", "number, incident number, ticket number, incident id, ticket id, issue key"
    ),
    "short_description": Role("Short description", "short description, summary, title, subject"),
    "description": Role("Description", "description"),
    "close_notes": Role("Resolution notes", "close notes, resolution notes"),
    "state": Role("State", "state, incident state, status"),
    "active": Role("Active", "active"),
    "priority": Role("Priority", "priority", "p, prio, pri, severity, sev"),
    "impact": Role("Impact", "impact"),
    "urgency": Role("Urgency", "urgency"),
    "category": Role(
        "Category", "category", "cat, type, kind, incident type, issue type, ticket type"
    ),
    "subcategory": Role("Subcategory", "subcategory, sub category", "subtype, subcat, sub cat"),
    "assignment_group": Role(
        "Assignment group",
        "assignment group, assigned group, support group, resolver group, group, team, queue",
        "support team, resolver team, assigned team, workgroup, work group, grp, "
        "gruppe, gruppen, groupe, equipe, grupo, equipo, gruppo, gruppi",
    ),
    "assigned_to": Role(
        "Assigned to",
        "assigned to, assignee, agent, owner, technician",
        "analyst, engineer, tech, handler, staff, staff member, team member, analyste, "
        "analista, bearbeiter, techniker, technicien, tecnico",
    ),
    "caller_id": Role(
        "Caller",
        "caller id, caller, requester, requestor, reporter",
        "user, end user, customer, employee, submitter, client",
    ),
    "opened_by": Role("Opened by", "opened by", "opener, creator"),
    "resolved_by": Role("Resolved by", "resolved by", "resolver, fixer, solver"),
    "closed_by": Role("Closed by", "closed by", "closer"),
    "sys_created_by": Role("Created by", "sys created by, created by"),
    "sys_updated_by": Role("Updated by", "sys updated by, updated by"),
    "contact_type": Role(
        "Contact type",
        "contact type, channel",
        "contact channel, contact method, contact, source, intake channel, origin, method",
    ),
    "location": Role("Location", "location, site", "office, place, branch, loc"),
    "cmdb_ci": Role(
        "Configuration item", "cmdb ci, configuration item, affected ci, ci", "cis, asset"
    ),
    "cat_item": Role("Catalog item", "cat item, catalog item, catalogue item", "item"),
    "business_service": Role("Service", "business service, service"),
    "close_code": Role(
        "Resolution code",
        "close code, closed code, resolution code",
        "closure code, closing code, resolution type, closure reason, close reason",
    ),
    "hold_reason": Role("On hold reason", "hold reason, on hold reason"),
    "problem_id": Role("Problem", "problem id, problem", "problem record, problem ticket"),
    "rfc": Role("Change request", "rfc, change request", "change, change record"),
    "caused_by": Role("Caused by change", "caused by, caused by change"),
    "parent_incident": Role("Parent incident", "parent incident", "parent"),
    "knowledge": Role(
        "Knowledge",
        "knowledge",
        "knowledge base, knowledge article, kb, kb article, knowledge base article, "
        "knowledge document",
    ),
    "made_sla": Role("Made SLA", "made sla, sla met, met sla, within sla"),
    "sla_status": Role("SLA status", "sla status"),
    "has_breached": Role("Has breached", "has breached, sla breached, breached sla, breached"),
    "reopen_count": Role(
        "Reopen count", "reopen count, reopens, times reopened", "reopening, reopen"
    ),
    "reassignment_count": Role(
        "Reassignment count",
        "reassignment count, reassignments, times reassigned",
        "reassign count, hop, handoff, hand off, transfer",
    ),
    "sys_mod_count": Role(
        "Update count",
        "sys mod count, updates",
        "modification, modification count, mod count, edit",
    ),
    "opened_at": Role(
        "Opened",
        "opened at, opened, opened on, opened date, open date, date opened, open time, "
        "sys created on, created at, created, created on, created date, date created",
    ),
    "resolved_at": Role(
        "Resolved", "resolved at, resolved, resolved on, resolved date, date resolved"
    ),
    "closed_at": Role(
        "Closed", "closed at, closed, closed on, closed date, close date, date closed"
    ),
    "sys_created_on": Role("Created", "sys created on, sys created at"),
    "sys_updated_on": Role(
        "Updated", "sys updated on, sys updated at, updated, updated at, last updated"
    ),
}

TEXT_ROLES = ("short_description", "description", "close_notes")
PEOPLE = ("caller_id", "assigned_to", "opened_by", "resolved_by", "closed_by")
NAME_ROLES = (*PEOPLE, "assignment_group", "cmdb_ci", "business_service", "location")


def phrases(text: str) -> list[str]:
    """A comma-separated list, as the word tables are written."""
    return [" ".join(part.split()) for part in text.split(",") if part.strip()]


def spaced(column: str) -> str:
    """`u_costCenter` gives `cost Center`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", re.sub(r"^u_", "", column))
    return " ".join(re.split(r"[\s_.]+", name)).strip() or column


def find_roles(columns: Iterable[str]) -> dict[str, str]:
    """Role to column name. A column plays one role at most."""
    free = {spaced(column).lower(): column for column in reversed(list(columns))}
    found = {}
    for name, role in ROLES.items():
        if header := next((h for h in phrases(role.headers) if h in free), None):
            found[name] = free.pop(header)
    return found
