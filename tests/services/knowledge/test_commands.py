from demo.accounts import NO_ATTACHMENTS
from tests.support.articles import BADGE, LOCKER, OVEN


def test_search_syncs_first_and_gives_one_result_for_each_article(cli, demo):
    first, second = cli("search", "--json", "-k", 2, stdin="lost badge\nbicycle\n").objects
    assert [each["number"] == BADGE for each in first["results"]] == [True, False]
    assert second["results"][0] == {
        "number": LOCKER,
        "title": "Bicycle lockers",
        "url": f"{demo.url}/kb_view.do?sysparm_article={LOCKER}",
        "passage": "Bicycle lockers are in the basement of the east wing.",
    }


def test_ask_gives_the_cited_sources_or_declines(cli, model):
    model.script("They are in the basement.")
    answered, declined = cli(
        "ask", "--json", stdin="Where are the bicycle lockers?\nWho is king?\n"
    ).objects
    assert (answered["answered"], answered["answer"]) == (True, "They are in the basement. [1]")
    assert [source["number"] for source in answered["sources"]] == [LOCKER]
    assert (declined["answered"], declined["sources"]) == (False, [])


def test_a_count_out_of_range_is_a_plain_error(cli):
    outcome = cli("search", "-k", 0, "badge")
    assert (outcome.code, "Ask for 1 to 100" in outcome.err) == (1, True)


def test_an_empty_knowledge_base_is_a_plain_error(cli, demo):
    demo.delete("kb_knowledge", BADGE, OVEN, LOCKER)
    outcome = cli("ask", "Where are the lockers?")
    assert (outcome.code, "nothing to search" in outcome.err) == (1, True)


def test_an_account_that_cannot_read_attachments_is_told_and_still_searches(cli):
    outcome = cli(
        "search",
        "bicycle",
        SERVICENOW_INSTANCE_USERNAME=NO_ATTACHMENTS.user_name,
        SERVICENOW_INSTANCE_PASSWORD=NO_ATTACHMENTS.password,
    )
    assert outcome.out.startswith(LOCKER)
    assert "Attachments are not searched" in outcome.err
