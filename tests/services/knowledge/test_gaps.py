"""What an admin learns, in Settings, of what others asked and of what another account indexed."""

import pytest

from demo.accounts import ANALYST, CALLER, NO_ATTACHMENTS, SENIOR
from services.knowledge import gaps
from services.knowledge.gaps import Gaps
from services.knowledge.service import Knowledge
from services.store.feedback import Feedback
from tests.support.articles import BADGE, attach


@pytest.fixture
def declined(desk):
    def note(user, question):
        owner = f"{desk.servicenow.key}/{user.sys_id}" if user else desk.owner
        Feedback(desk.database, desk.servicenow.key, owner).note_declined(None, question)

    return note


def test_others_questions_come_as_common_words_with_no_name(demo, desk, declined):
    titles = ["Payslip missing for Elena Rossi", "elena rossi has no payslip"]
    titles += ["Zanzibar merger", "Zanzibar merger, part two"]
    rows = demo.insert("incident", [{"short_description": title} for title in titles])
    demo.hide("incident", rows[2]["number"], rows[3]["number"])
    declined(SENIOR, "Can elena rossi keep her badge and payslip after the Zanzibar merger?")
    declined(SENIOR, "does tomasz wrobel (t.wrobel@client.example, 06-12345678) get parking")
    declined(CALLER, "Is there parking for Ingrid Solheim?")
    declined(NO_ATTACHMENTS, "Ingrid Solheim wants parking")
    declined(None, "Where is the ladder, Jonas?")

    found = desk.service(Gaps).by_topic()

    assert sum(gap.declined for gap in found) == 5
    assert {word for gap in found for word in gap.keywords} == {"badge", "payslip", "parking"}
    assert [each for gap in found for each in gap.questions] == ["Where is the ladder, Jonas?"]
    for private in ("elena", "rossi", "zanzibar", "wrobel", "ingrid", "1234", SENIOR.sys_id):
        assert private not in repr(found).lower()


def test_it_says_when_only_the_newest_are_counted(desk, declined, monkeypatch):
    monkeypatch.setattr(gaps, "MAX_ENTRIES", 2)
    for question in ("One?", "Two?", "Three?"):
        assert "Only" not in desk.service(Gaps).basis()
        declined(ANALYST, question)
    assert "Only the newest 2 of 3" in desk.service(Gaps).basis()


def test_a_file_that_could_not_be_read_is_named_only_to_those_who_can_list_it(demo, make_desk):
    attach(demo, BADGE, "leavers; March.pdf", b"not a PDF")
    knowledge = make_desk().service(Knowledge)
    knowledge.sync()
    assert knowledge.overview().problems[BADGE].startswith("leavers; March.pdf is damaged")
    assert make_desk(NO_ATTACHMENTS).service(Knowledge).overview().problems == {}
