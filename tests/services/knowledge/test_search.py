import pytest

from demo.accounts import ANALYST, NO_ATTACHMENTS, SENIOR
from services.errors import DeskhandError
from services.knowledge.scope import KnowledgeScope
from services.knowledge.service import Knowledge
from tests.support.articles import BADGE, LOCKER, OVEN, article, ask, attach, found
from tests.support.scripted_model import prompt_of


def test_numbers_codes_and_typos_are_found(desk):
    for text, number in [("kb 0000003", LOCKER), ("f-32", OVEN), ("lost badeg", BADGE)]:
        assert found(desk, text)[0] == number


def test_an_article_changed_since_the_sync_is_shown_as_it_is_now(demo, desk):
    knowledge = desk.service(Knowledge)
    knowledge.sync()
    demo.update("kb_knowledge", LOCKER, {"text": "<p>Bicycle lockers are on the roof.</p>"})
    demo.update("kb_knowledge", BADGE, {"valid_to": "2020-01-01"})
    results = knowledge.search("bicycle lockers or a badge")
    assert results[0].passage == "Bicycle lockers are on the roof."
    assert BADGE not in [each.number for each in results]


def test_nothing_of_a_hidden_article_reaches_the_person_or_the_model(demo, model, make_desk):
    demo.hide("kb_knowledge", LOCKER)
    indexer = {
        "SERVICENOW_INSTANCE_USERNAME": SENIOR.user_name,
        "SERVICENOW_INSTANCE_PASSWORD": SENIOR.password,
    }
    assert found(make_desk(**indexer), "bicycle")[0] == LOCKER
    analyst = make_desk(ANALYST, **indexer)
    turns = [ask(analyst, text) for text in ("Where do bicycles go?", "What is in the basment?")]
    seen = repr(turns) + " ".join([*map(prompt_of, model.requests), *model.ask.prompts])
    assert not [word for word in (LOCKER, "lockers", "basement") if word in seen]
    assert LOCKER not in found(analyst, LOCKER)
    assert analyst.service(Knowledge).overview().indexed == 2


def test_a_readable_article_is_found_beneath_many_hidden_ones(demo, desk):
    rows = [article(f"KB00001{n:02}", "Bicycle", f"<p>Bicycle bicycle {n}</p>") for n in range(95)]
    demo.insert("kb_knowledge", rows)
    desk.service(Knowledge).sync()
    demo.hide("kb_knowledge", *(row["number"] for row in rows))
    assert found(desk, "bicycle")[0] == LOCKER


def test_hidden_fields_and_attachments_stay_hidden(demo, desk, make_desk):
    attach(demo, LOCKER, "rules.txt", b"Unicycles are welcome too.")
    knowledge = desk.service(Knowledge)
    knowledge.sync()
    assert "Unicycles" not in repr(make_desk(NO_ATTACHMENTS).service(Knowledge).search("unicycles"))
    demo.policy.hidden_fields.add("text")
    assert "basement" not in repr(knowledge.search("bicycle lockers"))


def test_a_search_can_be_kept_to_one_knowledge_base(demo, desk):
    [base] = demo.insert("kb_knowledge_base", [{"title": "Facilities"}])
    demo.update("kb_knowledge", LOCKER, {"kb_knowledge_base": base["sys_id"]})
    assert found(desk, "lost badge", scope=KnowledgeScope(bases=("facilities",))) == [LOCKER]


def test_tickets_are_searched_by_filter_and_fields_and_forgotten_afterwards(demo, desk):
    ticket = {"short_description": "Plotter jams", "close_notes": "Cleaned the rollers."}
    kept, _ = demo.insert("incident", [ticket | {"state": "6"}, ticket | {"state": "2"}])
    scope = KnowledgeScope(table="incident", filter="state=6", fields=("close_notes",))
    knowledge = desk.service(Knowledge)
    knowledge.choose_scope(scope)
    [result] = knowledge.search("plotter", scope=knowledge.chosen_scope)
    assert (result.number, "Cleaned the rollers." in result.passage) == (kept["number"], True)
    knowledge.choose_scope(KnowledgeScope())
    assert knowledge.syncer(scope).index.rows.passage_ids() == []


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        (KnowledgeScope(table="incident", filter="stat=6"), "no field named stat"),
        (KnowledgeScope(table="incident", fields=("notes",)), "no field named notes"),
        (KnowledgeScope(bases=("Legal",)), "Legal"),
    ],
)
def test_a_mistyped_scope_is_refused(demo, desk, scope, cause):
    demo.insert("incident", [{"short_description": "Any"}])
    with pytest.raises(DeskhandError, match=cause):
        desk.service(Knowledge).choose_scope(scope)
