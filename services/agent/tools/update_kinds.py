"""Three kinds of request for `update_record`, each of which a small model learns apart."""

from services.agent.tools.update_record import TOOL, Update
from services.models.calling.tools import ToolSpec

LINK_RECORD = ToolSpec(
    name="link_record",
    kind_of=TOOL.name,
    purpose="Link a ticket to another record, or set its item, service, place or other field.",
    arguments=Update,
    standing=13,
    examples="""
the affected item is LON-PRN-02
    update_record(this, configuration_item="LON-PRN-02")
INC0010302 belongs under INC0010301
    update_record(INC0010302, parent="INC0010301")
tie it to PRB0040031 and note: same root cause
    update_record(this, problem="PRB0040031", work_notes="same root cause")
INC0010301 INC0010302 both go on PRB0040031
    update_record(these, problem="PRB0040031")
service should be Payroll Portal, location Madrid
    update_record(this, service="Payroll Portal", location="Madrid")
make INC0010500 the parent of INC0010877
    update_record(INC0010877, parent="INC0010500")
this falls under Tom's backup job problem
    update_record(this, problem="backup job")
I want Lena Fischer to follow this one
    update_record(this, watch_list="Lena Fischer")
the fix comes with CHG0030007, relate them
    update_record(this, change="CHG0030007")
put category hardware and ci Core Switch 2
    update_record(this, category="Hardware", configuration_item="Core Switch 2")
reference KB0010021 on the ticket
    update_record(this, article="KB0010021")
set cost centre to 4410 on INC0010876
    update_record(INC0010876, field="cost centre", value="4410")
hang INC0010877 and INC0010878 under this one
    update_record(these, parent="this")
""",
)

UPDATE_MANY = ToolSpec(
    name="update_many",
    kind_of=TOOL.name,
    purpose="Make one change to many tickets, given by numbers or described.",
    arguments=Update,
    standing=10,
    examples="""
Lena has left, hand everything of hers to Tom Weber
    find_records(assigned_to="Lena"); update_record(each, assigned_to="Tom Weber")
INC0010301 + INC0010302 are Lena's from now on
    update_record(these, assigned_to="Lena")
nudge everyone who still owes me an answer
    find_records(assigned_to="me", unanswered=true); update_record(each, comments="nudge everyone")
pause INC0010301, INC0010877 until HP delivers, eta friday
    update_record(these, state="On Hold", hold_reason="Awaiting Vendor",
    work_notes="until HP delivers, eta friday")
ill take whatever nobody has in Facilities
    find_records(assigned_to="nobody", assignment_group="Facilities");
    update_record(each, assigned_to="me")
close all the payroll ones, server was restarted
    find_records(text="payroll"); update_record(each, state="Resolved",
    close_code="Solution provided", close_notes="server was restarted")
send the ticked ones to Database
    update_record(these, assignment_group="Database")
remind the users on Tom's tickets that have gone quiet
    find_records(assigned_to="Tom", unanswered=true);
    update_record(each, comments="remind the users")
note on every p1 of my team: bridge call at noon
    find_records(priority="1", assignment_group="mine");
    update_record(each, work_notes="bridge call at noon")
tell them all the service is back
    update_record(these, comments="the service is back")
""",
)

EDIT_CARD = ToolSpec(
    name="edit_card",
    kind_of=TOOL.name,
    purpose="Correct the card that was just proposed.",
    arguments=Update,
    standing=12,
    examples="""
oops I meant Database
    update_record(card, assignment_group="Database")
he must not read that, keep it to us
    update_record(card, audience="internal")
not Tom, it was Ines Duarte who rang
    update_record(card, caller="Ines Duarte")
p3 is enough rather than p2
    update_record(card, priority="3")
wait give it to Lena instead of the team
    update_record(card, assigned_to="Lena", remove="assignment_group")
send that to the user instead
    update_record(card, audience="caller")
it is more pressing than I thought, urgency medium
    update_record(card, urgency="Medium")
wrong ticket, that was for INC0010876
    update_record(card, move_to="INC0010876")
leave the note off
    update_record(card, remove="work_notes")
the reason is the vendor, not him
    update_record(card, state="On Hold", hold_reason="Awaiting Vendor")
the note should say fuser ordered
    update_record(card, work_notes="fuser ordered")
better title: Badge reader offline
    update_record(card, short_description="Badge reader offline")
""",
)

KINDS = [LINK_RECORD, UPDATE_MANY, EDIT_CARD]
