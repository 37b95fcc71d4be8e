"""Words for what surrounds a ticket, one function for each topic of `get_record`."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo

from services.agent.ticket_text import clipped, dated_row, ticket_of
from services.agent.tools.base import Result
from services.events import Source
from services.servicenow.filter_wording import listed
from services.servicenow.instance import ServiceNow
from services.servicenow.records import Record, format_time
from services.servicenow.tables import table_named
from services.store.schema import utc_now
from services.text.markup import from_html
from services.tickets import surroundings as around
from services.tickets.files import AttachedFile, attached_files
from services.tickets.slas import Sla, length_text, read_slas

MAX_LISTED = 10
MAX_DEVICES = 50
FIX_CHARACTERS = 300
FILES_CHARACTERS = 9000
"""For all of a ticket's files together."""


def slas(servicenow: ServiceNow, ticket: Record) -> Result:
    now, zone = utc_now(), servicenow.zone
    if not (found := read_slas(servicenow, [ticket.sys_id]).get(ticket.sys_id)):
        return _about(servicenow, ticket, f"{ticket.number} has no SLA.")
    lines = [f"- **{sla.name}**: {_standing(sla, now, zone)}." for sla in found]
    heading = f"SLAs of {ticket.number}, as of {format_time(now, zone)}:"
    return _about(servicenow, ticket, heading, *lines)


def caller_tickets(servicenow: ServiceNow, ticket: Record) -> Result:
    if not (caller := around.caller_of(ticket)):
        return _about(servicenow, ticket, f"{ticket.number} has no caller.")
    name = caller.name or "Its caller"
    found = around.caller_tickets(servicenow, ticket, caller)
    closed = [f"{table_named(each).label.lower()}s" for each in found.closed_tables]
    notes = [f"\nThis account cannot read {listed(closed)}."] if closed else []
    if not (total := len(found.alike) + len(found.others)):
        nothing = f"{name} has no other ticket than {ticket.number} that you can see."
        return _about(servicenow, ticket, nothing, *notes)
    # The newest keep some of the rows, however many are alike.
    alike = found.alike[: MAX_LISTED - min(len(found.others), MAX_LISTED // 2)]
    others = found.others[: MAX_LISTED - len(alike)]
    count = f"{total:,}" if found.is_complete else f"more than {total:,}"
    lines = [f"{name}, the caller of {ticket.number}, has {count} other ticket{'s' * (total > 1)}."]
    if alike:
        lines += ["", f"Like this one{_share(alike, found.alike)}:"]
        lines += [dated_row(servicenow, each) + _fix(each) for each in alike]
    if others:
        title = "The others" if alike else "None is worded like this one. All"
        lines += ["", f"{title}, newest first{_share(others, found.others)}:"]
        lines += [dated_row(servicenow, each) for each in others]
    if not found.is_complete:
        notes.append(f"\nOnly the newest {around.MAX_COMPARED} of a kind were compared.")
    if has_more := len(alike) + len(others) < total:
        notes.append(f"\nFor the rest, ask for the incidents or requested items of {name}.")
    return _listing(servicenow, ticket, [*alike, *others], [*lines, *notes], has_more)


def devices(servicenow: ServiceNow, ticket: Record) -> Result:
    if not (caller := around.caller_of(ticket)):
        return _about(servicenow, ticket, f"{ticket.number} has no caller.")
    whose = f"{caller.name or 'a hidden user'}, the caller of {ticket.number}"
    if not (found := around.devices_of(servicenow, caller)):
        return _about(servicenow, ticket, f"No device is assigned to {whose}.")
    shown = found[:MAX_DEVICES]
    heading = f"Devices assigned to {whose}{_share(shown, found)}:"
    result = _about(servicenow, ticket, heading, *map(_device, shown))
    result.sources += [Source(number=each.name, title=each.model, url=each.url) for each in shown]
    result.has_more = len(shown) < len(found)
    return result


def problem(servicenow: ServiceNow, ticket: Record) -> Result:
    is_itself = ticket.table == "problem"
    if not (found := ticket if is_itself else around.linked_problem(servicenow, ticket)):
        return _about(servicenow, ticket, f"{ticket.number} is not linked to a problem.")
    lines = [] if is_itself else [f"{ticket.number} is linked to this problem:"]
    lines.append(dated_row(servicenow, found) + " · a known error" * found.flag("known_error"))
    texts = {"workaround": "Workaround", "cause_notes": "Cause", "fix_notes": "Fix"}
    for field, label in texts.items():
        if text := problem_text(found, field):
            lines += ["", f"**{label}:** {text}"]
        elif field == "workaround":
            unread = "This account cannot read its workaround."
            lines += ["", "It has no workaround." if found.has(field) else unread]
    both = [ticket] if is_itself else [ticket, found]
    return _listing(servicenow, ticket, both, lines)


def problem_text(problem: Record, field: str) -> str:
    # Where the workaround is a journal, only its display value holds the text.
    return from_html(problem.value(field) or problem.label(field))


def changes(servicenow: ServiceNow, ticket: Record) -> Result:
    if not (items := around.items_of(ticket)):
        nothing = f"{ticket.number} has no configuration item or service to find changes on."
        return _about(servicenow, ticket, nothing)
    found, zone = around.nearby_changes(servicenow, ticket, items, utc_now()), servicenow.zone
    scope = (
        f"on {listed([each.name or 'a hidden item' for each in items], 'or')} from "
        f"{around.CHANGES_BEFORE.days} days before {ticket.number} was opened "
        f"({ticket.text('opened_at', zone)}) until {format_time(found.until, zone)}"
    )
    if not found.changes:
        return _about(servicenow, ticket, f"There was no change {scope}.")
    shown = found.changes[:MAX_LISTED]
    lines = [f"Changes {scope}, the nearest first{_share(shown, found.changes)}:"]
    lines += [dated_row(servicenow, each) + _timing(each, ticket) for each in shown]
    if has_more := len(shown) < len(found.changes):
        lines.append("\nFor the rest, ask for the changes on that item.")
    return _listing(servicenow, ticket, shown, lines, has_more)


def attachments(servicenow: ServiceNow, ticket: Record) -> Result:
    if not (files := attached_files(servicenow, ticket.sys_id)):
        return _about(servicenow, ticket, f"{ticket.number} has no attachments.")
    share = FILES_CHARACTERS // max(sum(bool(each.text) for each in files), 1)
    heading = f"{ticket.number} has {len(files)} attachment{'s' * (len(files) > 1)}."
    return _about(servicenow, ticket, heading, *(f"\n{_file(each, share)}" for each in files))


TOPICS: dict[str, Callable[[ServiceNow, Record], Result]] = {
    "sla": slas,
    "caller_tickets": caller_tickets,
    "devices": devices,
    "problem": problem,
    "changes": changes,
    "attachments": attachments,
}


def _about(servicenow: ServiceNow, ticket: Record, *lines: str) -> Result:
    return _listing(servicenow, ticket, [ticket], lines)


def _listing(
    servicenow: ServiceNow,
    ticket: Record,
    rows: Sequence[Record],
    lines: Sequence[str],
    has_more: bool = False,
) -> Result:
    tickets = [ticket_of(servicenow, each) for each in rows]
    sources = {each.number: each.source for each in [ticket_of(servicenow, ticket), *tickets]}
    return Result(
        text="\n".join(lines), sources=list(sources.values()), tickets=tickets, has_more=has_more
    )


def _share(shown: Sequence[object], found: Sequence[object]) -> str:
    return f" ({len(shown)} of {len(found):,})" if len(shown) < len(found) else ""


def _standing(sla: Sla, now: datetime, zone: tzinfo) -> str:
    due = f"due {format_time(sla.due, zone)}" if sla.due else "no due time is set"
    stopped = f", stopped {format_time(sla.ended, zone)}" if sla.ended else ""
    match sla.standing:
        case "met":
            return f"met{stopped}"
        case "paused":
            left = sla.business_time_left
            kept = f" with {length_text(left)} of business time left" if left else ""
            return f"paused{kept}. No due time until it resumes"
        case "breached":
            ago = f" {length_text(now - sla.due)} ago" if sla.due and sla.due <= now else ""
            return f"breached{ago * sla.is_ticking}, {due}{stopped}{', now paused' * sla.is_paused}"
        case "running":
            return f"{length_text(sla.due - now)} left, {due}" if sla.due else f"running, {due}"


def _fix(ticket: Record) -> str:
    notes = clipped(ticket.value("close_notes"), FIX_CHARACTERS)
    return notes and f"\n  Fix: {notes}"


def _device(device: around.Device) -> str:
    details = [
        device.model,
        device.status,
        device.serial_number and f"serial number {device.serial_number}",
        device.asset_tag and f"asset tag {device.asset_tag}",
        device.warranty_ends and f"warranty until {device.warranty_ends}",
    ]
    return f"- **{device.name}** {' · '.join(filter(None, details))}".strip()


def _timing(change: Record, ticket: Record) -> str:
    start, opened = around.start_of_change(change), ticket.time("opened_at")
    if not (start and opened):
        return ""
    verb = "Planned to start" if change.time("start_date") else "Has no planned start. Raised"
    side = "before" if start <= opened else "after"
    outcome = f" Outcome: {code}." if (code := change.label("close_code")) else ""
    gap = length_text(abs(start - opened))
    return f"\n  {verb} {gap} {side} {ticket.number} was opened.{outcome}"


def _file(file: AttachedFile, characters: int) -> str:
    name = f"` {' '.join(file.name.replace('`', ' ').split())} `"
    if file.why_unread:
        return f"{name} {file.why_unread}."
    text, half = file.text, characters // 2
    if (left_out := len(text) - 2 * half) > 0:
        # A log says what went wrong at its end, and a letter at its start.
        text = f"{text[:half]}\n[… {left_out:,} characters are left out …]\n{text[-half:]}"
    # Longer than any run of backticks inside, so that nothing in the file is read as Markdown.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{name} says:\n{fence}text\n{text}\n{fence}"
