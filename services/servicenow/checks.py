"""Checks the connection, the sign-in and the rights per table, and says what to fix."""

from dataclasses import dataclass
from typing import Literal

from services.checks import Check
from services.servicenow.errors import (
    Forbidden,
    MissingScope,
    NoSuchTable,
    ServiceNowError,
    SignInFailed,
)
from services.servicenow.instance import ServiceNow
from services.servicenow.orders import VARIABLE_FIELDS, VARIABLES
from services.servicenow.paging import Pager
from services.servicenow.query import EVERYTHING
from services.servicenow.tables import TABLES
from services.servicenow.transport import in_parallel
from services.servicenow.users import MEMBERSHIPS, USER_FIELDS, GroupsHidden, User

REACHED = "ServiceNow"
SAMPLE_ROWS = 200

Status = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class _Need:
    without: str
    fields: tuple[str, ...] = ()
    """Beside the standard ones of a table that Deskhand covers."""
    if_closed: Status = "warning"


_JOURNALS = ("work_notes", "comments")
_NEEDS = {
    "incident": _Need("Action and Analyze have nothing to work on.", _JOURNALS, "failed"),
    "kb_knowledge": _Need("Ask has nothing to answer from."),
    "task_sla": _Need("SLAs are left out of tickets and figures."),
    "contract_sla": _Need("Response and resolution SLAs cannot be told apart.", ("target",)),
    "problem": _Need("Problems are not shown."),
    "change_request": _Need("Changes are not shown."),
    "sc_request": _Need("Requests are not shown."),
    "sc_req_item": _Need("Requested items are not shown."),
    "sc_task": _Need("Catalog tasks are not shown."),
    VARIABLES: _Need("The answers on an order's form are not shown.", VARIABLE_FIELDS),
    "sys_user": _Need("People cannot be found by name.", USER_FIELDS),
    "sys_user_group": _Need("Tickets cannot be assigned to a group by its name.", ("name",)),
    MEMBERSHIPS: _Need("The queue My groups does not work.", ("user", "group")),
    "sys_attachment": _Need("Files attached to articles and tickets are not read."),
    "kb_knowledge_base": _Need("No knowledge base can be chosen for a draft.", ("title",)),
    "kb_category": _Need("No category can be chosen for a draft.", ("label",)),
    "cmdb_ci": _Need("Devices are not shown, or items found by name.", ("name", "assigned_to")),
    "cmn_location": _Need("Places cannot be found by name.", ("name",)),
    "sc_cat_item": _Need("Requested items cannot be found by what was ordered.", ("name",)),
    # These are often closed to an analyst, and Deskhand makes up for them.
    "sys_choice": _Need("Choices are learnt from the records instead.", if_closed="ok"),
    "sys_user_has_role": _Need("A change of roles is noticed later.", if_closed="ok"),
}


def check_connection(servicenow: ServiceNow) -> list[Check]:
    """Only reads. Whether the account may write shows when it first tries."""
    reached = Check(REACHED, "ok", f"{servicenow.url} answers.")
    try:
        me = servicenow.me(max_age=0)
        detail = f"Signed in as {me.name} ({me.user_name}). Times are in {servicenow.zone.key}."
        account = [Check("Sign-in", "ok", detail), _check_groups(me)]
    except (SignInFailed, MissingScope) as error:
        return [reached, _failed("Sign-in", error)]
    except Forbidden as error:
        detail = f"{error.cause} The queues of your own and your groups' tickets will not work."
        account = [Check("Sign-in", "warning", detail, error.next_step, "No own user record.")]
    except ServiceNowError as error:
        return [_failed(REACHED, error)]
    return [reached, *account, *in_parallel(lambda table: _check_table(servicenow, table), _NEEDS)]


def _check_groups(me: User) -> Check:
    name = "My groups"
    if me.has_hidden_groups:
        hidden = GroupsHidden()
        effect = "may lack some tickets" if me.groups else "does not work"
        return _plain(name, "warning", f"{hidden.cause} The queue {effect}.", hidden.next_step)
    if not me.groups:
        detail = "This account is in no group, so the queue is empty."
        return _plain(name, "warning", detail, "If it should be in one, ask a ServiceNow admin.")
    return _plain(name, "ok", f"In {len(me.groups):,} group{'s' * (len(me.groups) > 1)}.")


def _check_table(servicenow: ServiceNow, table: str) -> Check:
    name, need = f"Table {table}", _NEEDS[table]
    ask = f"Ask a ServiceNow admin for read access to {table}; docs/servicenow.md lists the roles."
    is_optional = need.if_closed == "ok"
    try:
        fields = [*(servicenow.fields(table) if table in TABLES else []), *need.fields]
        # The bodies of articles are long, and say nothing more about access.
        wanted = [each for each in fields if each not in ("text", "wiki")]
        pager = Pager(servicenow.transport, table, wanted, size=SAMPLE_ROWS, labels=False)
        rows = pager.sample(EVERYTHING).records
    except MissingScope as error:
        return Check(
            name, "warning", f"{error.cause} {need.without}", error.next_step, _kind(error)
        )
    except (Forbidden, NoSuchTable):
        detail = f"This account cannot read it. {need.without}"
        return _plain(name, need.if_closed, detail, "" if is_optional else ask)
    except ServiceNowError as error:
        return _failed(name, error)
    if not rows:
        detail = "It is empty, or its first rows are hidden from this account."
        if is_optional:
            return _plain(name, "ok", f"{detail} {need.without}")
        return _plain(name, "warning", detail, f"If it should have rows: {ask}")
    if hidden := [each for each in wanted if not any(row.has(each) for row in rows)]:
        own = servicenow.settings.extra_fields_of(table)
        shareable = ", ".join("a custom one" if each in own else each for each in hidden)
        return Check(
            name,
            "warning",
            f"Readable, except for these fields: {', '.join(hidden)}.",
            "If you need them, ask a ServiceNow admin.",
            f"Hidden fields: {shareable}.",
        )
    return _plain(name, "ok", "Readable.")


def _plain(name: str, status: Status, detail: str, fix: str = "") -> Check:
    """For a `detail` that is all in Deskhand's own words."""
    return Check(name, status, detail, fix, shareable=detail)


def _failed(name: str, error: ServiceNowError) -> Check:
    return Check(name, "failed", error.cause, error.next_step, _kind(error))


def _kind(error: ServiceNowError) -> str:
    """The message may quote the address, or whatever the instance said."""
    return type(error).__name__ + (f", HTTP {error.status}." if error.status else ".")
