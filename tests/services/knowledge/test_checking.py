import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.events import Source
from services.knowledge.answer.narrowing import narrowed
from services.knowledge.codes import codes_in
from services.knowledge.reading.chunking import chunk
from services.knowledge.retrieve.retriever import Article
from services.knowledge.verify.checker import Checker, pieces
from services.models.models import Models
from services.store.passages import Passage

PASSAGE = """\
1. Hold the reset button for 30 seconds. Do not unplug the router.
2. Run `netfix -R --all` and open https://help.example.com/net.
3. The gateway is 10.0.0.12 and the limit is 1,500 devices. Nora Quist approves requests."""
PRICES = "Lunch costs $7. A tea costs $2. The budget is $3 million."
SOURCES = [
    Source(number="KB1", title="Canteen", url="", passage=PRICES),
    Source(number="KB2", title="Router", url="", passage=PASSAGE),
]


@pytest.fixture
def check(model):
    """The scripted model backs everything, so these show what code holds it to."""
    return Checker(Models(model.env), SOURCES, "How do I reset the Zyx router?", "en").check


@pytest.mark.parametrize(
    "sentence",
    [
        "4. Press and hold the reset button for thirty seconds.",
        "The Zyx router's limit is 1500 devices.",
        "Open https://help.example.com/net.",
        "Nora Quist",
        "Never unplug the router.",
        "Tell us if these two steps do not reset the router.",
    ],
)
def test_a_backed_sentence_cites_the_passage_that_backs_it(check, sentence):
    assert check(sentence).text == f"{sentence} [2]"


@pytest.mark.parametrize(
    "sentence",
    [
        "Hold the reset button for 3 seconds.",
        "Hold the reset button for 30 minutes.",
        "Hold the reset button for ten seconds.",
        "Run `netfix -r --all`.",
        "Run netfix --force and open the gateway.",
        "Run wipe and open the gateway.",
        "Open https://help.example.com/network.",
        "The gateway is 10.0.0.1.",
        "Nora Smith approves requests.",
        "The limit is 7 devices.",
        "The budget is $3.",
        "```\nnetfix --wipe\n```",
    ],
)
def test_a_changed_literal_is_unbacked_whatever_the_model_says(check, sentence):
    assert check(sentence).unbacked == [sentence]


def test_a_frame_needs_no_source_but_may_bring_no_figure(check):
    checked = check("Dear customer,\n\nThank you, we will call at 14:00.\nThank you.")
    assert (checked.text, checked.backed) == ("Dear customer,\n\nThank you.", 0)


def test_a_text_is_cut_into_sentences_lines_and_code():
    expected = ["Hi,", "\n\n1. Use v2.5 now.", " Then wait.", "\n```\na. B\n```", "\nBye."]
    assert list(pieces("".join(expected))) == expected


@given(st.text("aB1. \n`", max_size=40))
def test_cutting_loses_nothing_but_white_space(text):
    assert "".join("".join(pieces(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "body",
    [
        "# Error 51\n\nRight.\n\n# Error 52\n\nWrong.",
        "Error 52 is heat. Wrong. Error 51 is cold. Right.",
        "Error 51:\n\n1. Right.\n\nError 52:\n\n1. Wrong.",
        "| Error | Fix |\n| --- | --- |\n| 51 | Right. |\n| 52 | Wrong. |",
        "- 52: Wrong.\n- 51: Right.",
    ],
)
def test_an_article_is_cut_down_to_the_code_that_was_asked_for(body):
    passages = (Passage("KB1", "Errors", n, c.heading, c.text) for n, c in enumerate(chunk(body)))
    article = Article("KB1", "Errors", "", tuple(passages))
    text = " ".join(each.text for each in narrowed(article, codes_in("error 51")))
    assert "Right" in text
    assert "Wrong" not in text
    assert narrowed(article, codes_in("error 53")) == []


@pytest.mark.parametrize(("asked", "is_known"), [("P400 shows E418", False), ("P400 E102", True)])
def test_a_models_name_does_not_pass_for_an_unknown_code(asked, is_known):
    article = Article("KB1", "P400", "", (Passage("KB1", "P400", 0, "", "For E102, restart."),))
    assert bool(narrowed(article, codes_in(asked))) == is_known


def test_a_negative_error_number_is_a_code():
    assert codes_in("licence error -97")[0].key == "97"


def test_a_port_is_not_taken_for_an_error_with_the_same_digits():
    article = Article("KB1", "VPN", "", (Passage("KB1", "VPN", 0, "", "Open port 443."),))
    assert narrowed(article, codes_in("What does error 443 mean?")) == []


def test_steps_for_all_of_a_tables_codes_stay_with_the_row():
    body = "| Code | Where |\n| --- | --- |\n| J1 | Tray |\n| J2 | Lid |\n\n# Then\n\n1. Pull."
    passages = (Passage("KB1", "Jams", n, c.heading, c.text) for n, c in enumerate(chunk(body)))
    left = narrowed(Article("KB1", "Jams", "", tuple(passages)), codes_in("error J1"))
    assert [each.text.rpartition("\n")[2] for each in left] == ["| J1 | Tray |", "1. Pull."]
