"""Who the signed-in account is."""

from dataclasses import dataclass

from services.servicenow.errors import Forbidden, NoSuchTable
from services.servicenow.paging import Pager
from services.servicenow.query import Query, Term, equals
from services.servicenow.records import Record
from services.servicenow.transport import Transport

_IS_ME = Query.of(Term("sys_id", "=", "javascript:gs.getUserID()"))
_FIELDS = ("user_name", "name", "email", "time_zone")


@dataclass(frozen=True)
class Group:
    sys_id: str
    name: str


@dataclass(frozen=True)
class User:
    sys_id: str
    user_name: str
    name: str
    email: str
    time_zone: str
    """Empty if the user follows the instance's default."""
    groups: tuple[Group, ...]

    @property
    def group_ids(self) -> list[str]:
        return [group.sys_id for group in self.groups]


def signed_in_user(transport: Transport, user_name: str | None) -> User:
    row = _only_user(transport, _IS_ME)
    if row is None and user_name:
        row = _only_user(transport, equals("user_name", user_name))
    if row is None:
        raise Forbidden(
            "This account cannot read its own user record.",
            "Ask a ServiceNow admin for read access to sys_user.",
        )
    memberships = rows_of_user(transport, "sys_user_grmember", row.sys_id, "group")
    groups = {Group(each.value("group"), each.label("group")) for each in memberships}
    return User(
        sys_id=row.sys_id,
        user_name=row.value("user_name"),
        name=row.label("name"),
        email=row.value("email"),
        time_zone=row.value("time_zone"),
        groups=tuple(sorted((each for each in groups if each.sys_id), key=lambda each: each.name)),
    )


def rows_of_user(transport: Transport, table: str, user_id: str, field: str) -> list[Record]:
    """The user's rows in a table of memberships; none if that table is closed to them."""
    try:
        batches = Pager(transport, table, [field]).by_sys_id(equals("user", user_id))
        return [record for batch in batches for record in batch.records]
    except (Forbidden, NoSuchTable):
        return []


def _only_user(transport: Transport, query: Query) -> Record | None:
    try:
        batch = Pager(transport, "sys_user", _FIELDS, size=2).sample(query)
    except (Forbidden, NoSuchTable):
        return None
    # If the instance dropped the condition, the first row would be some other person.
    return batch.records[0] if batch.counted == len(batch.records) == 1 else None
