import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.events import Source
from services.knowledge.answer.narrowing import narrowed
from services.knowledge.codes import codes_in
from services.knowledge.reading.chunking import chunk
from services.knowledge.retrieve.retriever import Article
from services.knowledge.verify.checker import Checker
from services.knowledge.verify.streaming import CheckedText, whole_sentences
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


def check(sentence):
    return Checker(SOURCES, "How do I reset the Zyx router?").check(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "4. Press and hold the reset button for thirty seconds.",
        "The Zyx router's limit is 1500 devices.",
        "Open https://help.example.com/net.",
        "Nora Quist",
        "Never unplug the router.",
        "```\nnetfix -R --all\n```",
    ],
)
def test_a_backed_sentence_cites_the_passage_that_backs_it(sentence):
    assert check(sentence).citations == (2,)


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
        "Peter approves requests.",
        "Unplug the router.",
        "Shake the antenna gently until it beeps.",
        "The limit is 7 devices.",
        "The budget is $3.",
        "Lunch costs $2.",
        "You can use the Zyx router.",
        "```\nnetfix --wipe\n```",
    ],
)
def test_a_changed_or_invented_fact_is_unsupported(sentence):
    assert check(sentence).kind == "unsupported"


@pytest.mark.parametrize(
    "sentence",
    ["Dear Customer,", "Here is how to reset the router:", "Let us know if you need more help."],
)
def test_a_courtesy_needs_no_source(sentence):
    assert check(sentence).kind == "courtesy"


@given(st.lists(st.integers(0, 70)))
def test_sentences_are_the_same_however_the_stream_is_cut(cuts):
    text = "Hi,\n\n1. Use v2.5 now. Then wait.\n```\na. B\n```\nBye."
    cuts = [0, *sorted(cuts), len(text)]
    pieces = [text[cuts[at] : cuts[at + 1]] for at in range(len(cuts) - 1)]
    expected = ["Hi,", "\n\n1. Use v2.5 now.", " Then wait.", "\n```\na. B\n```", "\nBye."]
    assert list(whole_sentences(pieces)) == expected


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


def test_a_port_is_not_taken_for_an_error_with_the_same_digits():
    article = Article("KB1", "VPN", "", (Passage("KB1", "VPN", 0, "", "Open port 443."),))
    assert narrowed(article, codes_in("What does error 443 mean?")) == []


def test_a_bare_yes_is_not_shown():
    written = ["Yes.", " Do not unplug the router."]
    shown = CheckedText(Checker(SOURCES, "May I unplug it?")).of(written)
    assert "".join(shown) == "Do not unplug the router. [2]"
