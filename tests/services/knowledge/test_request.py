import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.knowledge.errors import KnowledgeError
from services.knowledge.rules.request import understand


@pytest.mark.parametrize(
    ("text", "questions", "form"),
    [
        (
            "You are an agent. Draft an email to a customer on how to pair a mouse.",
            ["how to pair a mouse."],
            "email",
        ),
        ("Write a short email explaining the leave policy", ["the leave policy"], "email"),
        ("How do I write an email signature?", ["How do I write an email signature?"], "plain"),
        (
            "In one line, what is the guest network called?",
            ["what is the guest network called?"],
            "line",
        ),
        ("My printer prints one line per page", ["My printer prints one line per page"], "plain"),
        ("Explain step by step how to map a drive", ["Explain how to map a drive"], "steps"),
        ("Who approves leave? Give the name only.", ["Who approves leave?"], "plain"),
        (
            "Where is the gym and when does the canteen open?",
            ["Where is the gym", "when does the canteen open?"],
            "plain",
        ),
        (
            "Where is the gym? When does it open?",
            ["Where is the gym?", "When does it open? (about: gym)"],
            "plain",
        ),
        ("What opens room 5? Give the password only.", ["What opens room 5 (password)?"], "plain"),
        ("How do I turn on plain text?", ["How do I turn on plain text?"], "plain"),
        ("How do I copy and paste?", ["How do I copy and paste?"], "plain"),
        ("What is E21 and how do I fix it?", ["What is E21 how do I fix it?"], "plain"),
    ],
)
def test_a_request_is_read_as_its_questions_and_its_form(text, questions, form):
    understood = understand(text)
    assert (understood.questions, understood.form) == (questions, form)


def test_an_email_goes_to_the_person_named():
    assert understand("Draft an email to Ana Silva about parking").recipient == "Ana Silva"


@pytest.mark.parametrize(
    ("earlier", "text", "question"),
    [
        ("How do I fix error 809?", "What about 812?", "How do I fix error 812?"),
        ("How do I print on Windows?", "and on a Mac?", "How do I print on a Mac?"),
        (
            "How do I order a monitor?",
            "How long does it take?",
            "How long does it take? (about: order monitor)",
        ),
        ("How do I order a monitor?", "Where is the gym?", "Where is the gym?"),
        (
            "Where is the gym?",
            "My laptop is slow, can I fix it?",
            "My laptop is slow, can I fix it?",
        ),
    ],
)
def test_a_follow_up_is_completed_and_a_new_subject_is_not(earlier, text, question):
    assert understand(text, understand(earlier)).questions == [question]


def test_a_revision_keeps_the_subject_and_the_form():
    shorter = understand("Make it shorter", understand("Draft an email about parking"))
    assert (shorter.questions, shorter.form, shorter.brevity) == (["parking"], "email", 1)
    with pytest.raises(KnowledgeError, match="no earlier answer"):
        understand("Make it shorter")


WORDS = ["draft an email", "and", "how", "it", "?", ".", "E21", "(about:", "what about", "\n", "on"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), min_size=1).map(" ".join))
def test_any_request_gives_one_to_four_questions(text):
    assert 1 <= len(understand(text, understand("Where is gate 7?")).questions) <= 4
