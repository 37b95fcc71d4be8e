import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from services.events import Notice
from services.models.errors import PromptTooLong
from services.models.models import Models
from services.models.window import CUT_NOTICE, DROPPED_NOTICE, fit, size_of


def conversation(lengths):
    messages = [SystemMessage("Rules.")]
    for turn, length in enumerate(lengths):
        call = {"name": "t", "args": {}, "id": str(turn)}
        messages += [
            HumanMessage(f"Question {turn}"),
            AIMessage("", tool_calls=[call]),
            ToolMessage("x" * length, tool_call_id=str(turn)),
        ]
    return messages


@settings(max_examples=60)
@given(st.lists(st.integers(0, 5000), min_size=1, max_size=8), st.integers(400, 9000))
def test_a_fitted_prompt_keeps_its_rules_its_request_and_whole_turns(lengths, budget):
    messages = conversation(lengths)

    kept, notices = fit(messages, budget, len)

    assert sum(size_of(message, len) for message in kept) <= budget
    assert kept[0] == messages[0] and kept[-3] == messages[-3]
    assert [message.type for message in kept[1:]] == ["human", "ai", "tool"] * (len(kept) // 3)
    assert bool(notices) == (kept != messages)


def test_one_huge_ticket_is_cut_before_the_conversation_is_dropped():
    kept, notices = fit(conversation([50, 50, 100_000]), 2000, len)
    assert (len(kept), notices) == (10, [CUT_NOTICE])


def test_a_window_too_small_for_anything_is_refused():
    with pytest.raises(PromptTooLong):
        fit(conversation([500]), 20, len)


def test_the_user_is_told_when_old_turns_are_left_out(model, watched):
    chat = Models(model.env | {"DESKHAND_MODEL_WINDOW": "1000"}).chat()

    chat.invoke(conversation([600] * 10))

    assert model.requests[0]["messages"][1]["content"] == "Question 8"
    assert [notice.text for notice in watched.find(Notice)] == [DROPPED_NOTICE]
