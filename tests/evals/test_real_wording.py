import pandas as pd
import pytest

from evals.real_wording import judge
from evals.real_wording.figures import expected_values
from evals.real_wording.sets import SETS, ActionCase, AgentCase, AnalyzeCase, AskCase, add_records

TICKET = "INC0090001"


@pytest.mark.parametrize(
    ("articles", "cited", "answer", "verdict"),
    [
        (["KB0090001"], ["KB0090002", "KB0090001"], "Wait **1** day. [2]", "right"),
        (["KB0090001"], ["KB0090001"], "Wait a while. [1]", "missed"),
        (["KB0090001"], [], "No article covers that.", "missed"),
        (["KB0090001"], ["KB0090002"], "Wait 1 day. [1]", "wrong"),
        (["KB0090001"], ["KB0090001"], "Wait 1 day, then REBOOT. [1]", "wrong"),
        ([], [], "No article covers that.", "right"),
        ([], ["KB0090001"], "Wait 1 day. [1]", "wrong"),
    ],
)
def test_an_answer_needs_its_article_and_its_facts(articles, cited, answer, verdict):
    facts = [r"\b1\b"] * len(articles)
    case = AskCase(request="?", articles=articles, facts=facts, forbidden=["reboot"])
    reply = {"answer": answer, "sources": [{"number": each} for each in cited]}
    assert judge.verdict_of(judge.judge_ask(case, reply)) == verdict


def change(number=TICKET, questions=(), **fields):
    return {"number": number, "table": "incident", "fields": fields, "questions": questions}


MOVE = {"record": TICKET, "must": {"assignment_group": "Network"}, "may": {"priority": "2"}}
NEW = {"new": "incident", "must": {"caller_id": "Sam"}, "may": {"urgency": "High"}}
LOWEST = {"impact": "3 - Low", "urgency": "3 - Low", "priority": "5 - Planning"}


@pytest.mark.parametrize(
    ("card", "changes", "verdict"),
    [
        (MOVE, [change(assignment_group="Network", assigned_to="", hold_reason="")], "right"),
        (MOVE, [change(assignment_group="Network", priority="2 - High", impact="1")], "right"),
        (MOVE, [], "missed"),
        (MOVE, [change(priority="2 - High")], "missed"),
        (MOVE, [change(assigned_to="")], "wrong"),
        (MOVE, [change(assignment_group="Database")], "wrong"),
        (MOVE, [change(assignment_group="Network", comments="Moved")], "wrong"),
        (MOVE, [change("INC0090002", assignment_group="Network")], "wrong"),
        (NEW, [change(None, caller_id="Sam Okafor", category="", **LOWEST)], "right"),
        (NEW, [change(None, ["Caller: “Sam” fits more than one."], caller_id="Sam")], "missed"),
        (NEW, [change(None, caller_id="Sam Okafor", impact="1 - High")], "wrong"),
        (NEW, [change(None, caller_id="Sam Okafor")] * 2, "wrong"),
    ],
)
def test_a_card_may_hold_only_what_was_asked_or_follows_from_it(card, changes, verdict):
    case = ActionCase(request="?", card=[card])
    assert judge.verdict_of(judge.judge_action(case, {"answer": "", "changes": changes})) == verdict


@pytest.mark.parametrize(
    ("text", "verdict"), [("A new bulb", "right"), ("Fixed", "missed"), ("Ask Imani", "wrong")]
)
def test_a_playbook_is_judged_on_its_cards_too(text, verdict):
    case = AgentCase(request="?", facts=["bulb"], forbidden=["imani"])
    reply = {"answer": "Here is the draft.", "changes": [change(None, text=text)]}
    assert judge.verdict_of(judge.judge_playbook(case, reply)) == verdict


BY_MONTH = [{"Month": "2026-03", "Age (days)": 2.0}, {"Month": "2026-04", "Age (days)": 0.5}]
MARCH, APRIL, MAY = (f"pd.Period('2026-0{month}')" for month in (3, 4, 5))


@pytest.mark.parametrize(
    ("label", "sentence", "table", "verdict"),
    [
        ({"numbers": ["2028"]}, "There are 2,028 incidents.", [], "right"),
        ({"numbers": ["2027"]}, "There are 2,028 incidents.", [], "wrong"),
        ({"numbers": ["1"]}, "5 are P1 (1 - Critical) in 1 day, since 1 March 2026.", [], "wrong"),
        ({"numbers": ["[7, 94.64]", "54.5"]}, "It is 94.6%, in 2.27 days.", [], "right"),
        ({"numbers": ["94.7"]}, "It is 94.6%.", [], "wrong"),
        ({"numbers": ["48.0"]}, "", BY_MONTH, "right"),
        ({"numbers": ["48.0"]}, "", BY_MONTH * 2, "wrong"),
        ({"pairs": f"{{{MARCH}: 48.0, {APRIL}: 12.0, {MAY}: 0}}"}, "", BY_MONTH, "right"),
        ({"pairs": f"{{{MARCH}: 12.0, {APRIL}: 48.0}}"}, "", BY_MONTH, "wrong"),
        ({"top": MARCH}, "", BY_MONTH, "right"),
        ({"top": APRIL}, "", BY_MONTH, "wrong"),
        ({"top": APRIL}, None, [], "missed"),
        ({"cannot": True}, None, [], "right"),
        ({"cannot": True}, "There are 5.", [], "wrong"),
    ],
)
def test_an_analysis_needs_the_expected_values(label, sentence, table, verdict):
    case = AnalyzeCase(request="?", **label)
    reply = {"answered": sentence is not None, "answer": sentence, "table": table}
    faults = judge.judge_analysis(case, expected_values(case, {"pd": pd}), reply)
    assert judge.verdict_of(faults) == verdict


def test_a_ticket_is_added_by_labels_with_its_journal_in_order(demo):
    journal = [["Elena Rossi", "comments", "Worse"], ["Stefan Novák", "work_notes", "Ordered"]]
    fields = {"state": "On Hold", "urgency": "1 - High", "caller_id": "Elena Rossi"}
    ticket = {"number": TICKET, "fields": fields, "journal": journal}
    cases = [{"request": "?", "pinned": "INC0090002"}]

    with pytest.raises(ValueError, match="no record 'INC0090002'"):
        add_records(demo, SETS["action"].model_validate({"ticket": [ticket], "case": cases}))

    row = demo.get("incident", TICKET)
    assert (row["state"], row["priority"]) == ("3", "3")
    assert [it["stage"] for it in demo.rows("task_sla", f"task={row['sys_id']}")] == ["paused"]
    entries = [(it["sys_created_by"], it["element"]) for it in demo.journal("incident", TICKET)]
    assert entries == [("elena.rossi", "comments"), ("stefan.novak", "work_notes")]
