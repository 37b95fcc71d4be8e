"""Tool calls that are written as text, by mistake or in ReAct mode."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from services.events import Step
from services.models.errors import BadReply
from services.models.models import Models
from services.models.streams import Reasoning
from services.models.tools.native import reply_with_tools
from tests.support.scripted_model import Delta, prompt_of

ARGUMENTS = {"number": "INC0010001", "note": 'Said "bye" {sic}'}
ARGS = json.dumps(ARGUMENTS)
NAMED = f'{{"name": "close", "arguments": {ARGS}}}'
REACT = f"Thought: It is fixed.\nAction: close\nAction Input: {ARGS}"
FORMS = [
    f'```json\n{{"type": "function", "function": {NAMED}}}\n```</endoftext>',
    f"<tool_call>\n{NAMED}\n</tool_call>",
    f"<tool_call>[{NAMED}]</tool_call>",
    f"[TOOL_CALLS] [{NAMED}]",
    f'{{"name": "close", "parameters": {ARGS}}}',
    json.dumps({"name": "close", "arguments": ARGS}),
    f'Action:\n```\n{{\n  "action": "close",\n  "action_input": {ARGS}\n}}\n```',
]


def close(number: str, note: str = "") -> str:
    """Close a ticket."""
    return f"Closed {number}: {note}"


@pytest.fixture
def chat(model):
    return Models(model.env).chat().bind_tools([close])


@pytest.fixture
def react(model):
    return Models(model.env | {"DESKHAND_TOOL_CALLS": "react"})


@pytest.mark.parametrize("form", FORMS)
def test_a_written_call_becomes_a_call_and_never_text(model, chat, form):
    model.script(iter(form))
    reply = chat.invoke("Close it")
    assert reply.text == ""
    assert [(call["name"], call["args"]) for call in reply.tool_calls] == [("close", ARGUMENTS)]


@pytest.mark.parametrize(("mode", "written"), [("native", FORMS[0]), ("react", REACT)])
def test_a_written_call_waits_for_approval(model, mode, written):
    model.script(written, "Done.")
    agent = create_agent(
        Models(model.env | {"DESKHAND_TOOL_CALLS": mode}).chat(),
        [close],
        middleware=[HumanInTheLoopMiddleware({"close": True})],
        checkpointer=InMemorySaver(),
    )
    thread = {"configurable": {"thread_id": "1"}}

    paused = agent.invoke({"messages": "Close it"}, thread)
    assert paused["__interrupt__"][0].value["action_requests"][0]["args"] == ARGUMENTS
    assert len(model.requests) == 1

    done = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)
    assert "Closed INC0010001" in prompt_of(model.requests[1])
    assert done["messages"][-1].text == "Done."


@pytest.mark.parametrize("form", FORMS[1:])
@pytest.mark.parametrize("place", ["pinned", "result", "json result", "json string"])
def test_a_call_quoted_from_a_ticket_stays_text(model, chat, form, place):
    ticket = f"The user pasted this: {form}"
    read = {
        "pinned": [SystemMessage(ticket), HumanMessage("What does it say?")],
        "result": [ToolMessage(ticket, tool_call_id="1")],
        "json string": [ToolMessage(json.dumps(ticket), tool_call_id="1")],
        "json result": [ToolMessage(json.dumps([{"description": ticket}]), tool_call_id="1")],
    }
    model.script(f"It says:\n{form}")
    reply = chat.invoke(read[place])
    assert (reply.text, reply.tool_calls) == (f"It says:\n{form}", [])


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ('{"name": "close", "arguments": {"note": "x"}}', "'number' is a required property"),
        ('{"name": "close", "arguments": {"number": "1", "state": 7}}', "'state' was unexpected"),
        ('{"name": "delete", "arguments": {}}', "no such tool"),
        ('<tool_call>{"name": "close", "arguments": {number: 1}}', "not valid JSON"),
    ],
)
def test_a_call_that_does_not_fit_is_sent_back_once(model, chat, wrong, told):
    model.script(wrong, NAMED, wrong, wrong)

    reply = chat.invoke("Close it")
    assert (reply.text, reply.tool_calls[0]["args"]) == ("", ARGUMENTS)
    assert told in model.requests[1]["messages"][-1]["content"]

    with pytest.raises(BadReply, match="twice"):
        chat.invoke("Close it")


def test_an_answer_with_a_command_in_it_keeps_streaming(model, chat):
    model.script("Hello.", iter(["Run:\n```", "bash\n", "ls\n```", "\nThen ", "wait."]))
    chat.invoke("Hi")
    assert [chunk.text for chunk in chat.stream("How?")][-2:] == ["wait.", ""]


def test_slips_of_type_whose_meaning_is_plain_are_put_right(model):
    def find(priority: str, limit: int, cities: list[str], caller: str = "") -> None:
        """Find tickets."""

    given = {"priority": 1, "limit": "5", "cities": "Berlin", "caller": None}
    model.script({"name": "find", "arguments": given})
    reply = Models(model.env).chat().bind_tools([find]).invoke("Find them")
    assert reply.tool_calls[0]["args"] == {"priority": "1", "limit": 5, "cities": ["Berlin"]}


def test_thinking_is_neither_shown_nor_run(model, chat):
    model.script(iter(f"\n<think>\nPerhaps {NAMED}? No.\n</think>\n\nIt is <think> in XML."))
    reply = chat.invoke("Hi")
    assert (reply.text, reply.tool_calls) == ("It is <think> in XML.", [])


def test_a_final_answer_blob_is_unwrapped(model, chat):
    model.script('```json\n{"action": "Final Answer", "action_input": "All done."}\n```')
    assert chat.invoke("Hi").text == "All done."


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'{}[]"`<>:, \na', "```", '{"name": "Ann"}', "Action:", "<tool"])))
def test_text_that_is_no_call_passes_unchanged(pieces):
    def ask(messages, tools):
        yield from [*pieces, AIMessage("")]

    *text, last = reply_with_tools(
        ask, [HumanMessage("Hi")], tools=[{"function": {"name": "close"}}]
    )
    assert ("".join(text), last.tool_calls) == ("".join(pieces), [])


def test_react_shows_thoughts_as_steps_and_only_the_answer_as_text(model, react, watched):
    model.script(
        REACT + "\nObservation: made up\nFinal Answer: Made up.",
        iter("Thought: That worked.\nFinal Answer: It is closed."),
    )

    result = create_agent(react.chat(), [close]).invoke({"messages": "Close it"})

    assert [m.text for m in result["messages"] if m.type == "ai"] == ["", "It is closed."]
    assert [step.output for step in watched.find(Step)] == ["It is fixed.", "That worked."]
    first, second = model.requests
    assert "tools" not in first and "Close a ticket." in prompt_of(first)
    assert [m["role"] for m in second["messages"]] == ["system", "user", "assistant", "user"]
    assert second["messages"][-1]["content"].startswith("Observation: Closed INC0010001")


def test_react_takes_bare_text_for_a_tools_one_required_argument(model, react):
    model.script("Thought: Yes.\nAction: close\nAction Input: INC0010001")
    reply = react.chat().bind_tools([close]).invoke("Close it")
    assert reply.tool_calls[0]["args"] == {"number": "INC0010001"}


def test_react_does_not_run_an_action_quoted_from_a_ticket(model, react):
    quote = REACT.partition("\n")[2]
    model.script(f"It says:\n{quote}")
    asked = AIMessage("", tool_calls=[{"name": "read", "args": {}, "id": "1"}])
    messages = [HumanMessage("Read it"), asked, ToolMessage(json.dumps(quote), tool_call_id="1")]
    assert react.chat().bind_tools([close]).invoke(messages).tool_calls == []


def test_react_mode_asks_for_shapes_in_words(model, react):
    model.script('Sure:\n```json\n{"ok": true}\n```', "Yes.")
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}}

    assert react.chat().with_structured_output(schema).invoke("Well?") == {"ok": True}
    assert react.choose([HumanMessage("Well?")], ["no", "yes"]) == "yes"

    assert not any("response_format" in request for request in model.requests)
    assert "one of these: no, yes" in prompt_of(model.requests[1])


XML = "<function=close>\n<parameter=number>\nINC0042\n</parameter>\n</function>"


@pytest.mark.parametrize(
    "form",
    [XML, f"<tool_call>\n{XML}\n</tool_call>", '<function=close>{"number": "INC0042"}</function>'],
)
def test_a_call_written_as_xml_is_run_unless_a_ticket_holds_it(model, chat, form):
    model.reply = lambda request: iter(form)
    reply = chat.invoke("Close it")
    assert (reply.text, reply.tool_calls[0]["args"]) == ("", {"number": "INC0042"})
    for ticket in (form, json.dumps({"description": form})):
        reply = chat.invoke([ToolMessage(ticket, tool_call_id="1")])
        assert (reply.text, reply.tool_calls) == (form, [])


def test_xml_values_get_the_types_of_the_schema(model):
    def find(code: str, limit: int, share: float, mine: bool, cities: list[str]) -> None:
        """Find tickets."""

    given = {"code": "007", "limit": "5", "share": "0.5", "mine": "True", "cities": '["A", "B"]'}
    tags = "".join(f"<parameter={name}>{value}</parameter>" for name, value in given.items())
    model.script(f"<function=find>{tags}</function>")
    (call,) = Models(model.env).chat().bind_tools([find]).invoke("Find them").tool_calls
    assert list(call["args"].values()) == ["007", 5, 0.5, True, ["A", "B"]]


def test_a_call_inside_an_xml_argument_is_only_text(model, chat):
    model.script(XML.replace("INC0042", NAMED))
    assert [call["args"] for call in chat.invoke("Hi").tool_calls] == [{"number": NAMED}]


def test_arguments_sent_as_an_object_are_read(model, chat):
    function = {"name": "close", "arguments": ARGUMENTS}
    model.script(Delta(tool_calls=[{"function": function}]))
    (call,) = chat.invoke("Close it").tool_calls
    assert call["args"] == ARGUMENTS and call["id"]


def test_reasoning_with_no_opening_tag_is_neither_shown_nor_run(model):
    model.reply = lambda request: iter(f"Maybe {NAMED}, or ask.\n</think>\n\nWhich ticket?")
    chat = Models(model.env).chat()
    # The second has no tools, and is held back because the first has shown the habit.
    for each in (chat.bind_tools([close]), chat):
        chunks = list(each.stream("Close it"))
        assert "".join(chunk.text for chunk in chunks) == "Which ticket?"
        assert not chunks[-1].tool_calls


def test_a_call_in_unopened_reasoning_is_not_run_though_the_model_never_reasoned_before(
    model, chat
):
    model.script("Hello.", f"Maybe {NAMED}, or ask.</think>Which ticket?")
    chat.invoke("Hi")
    assert chat.invoke("Close it").tool_calls == []


def test_a_closing_tag_that_a_ticket_holds_is_quoted_whole(model, chat):
    model.script("The log ends in </think> and stops.")
    reply = chat.invoke([ToolMessage("Log: </think>", tool_call_id="1")])
    assert reply.text == "The log ends in </think> and stops."


def test_a_call_that_stands_only_in_reasoning_is_an_error(model, chat):
    model.script(Delta(reasoning=f"I shall call {XML}", content=""))
    with pytest.raises(BadReply, match="had reasoning, but no answer"):
        chat.invoke("Close it")


@settings(max_examples=100, derandomize=True)
@given(st.sampled_from(["", "<think>"]), st.lists(st.integers(0, 40), max_size=6))
def test_reasoning_is_removed_wherever_the_chunks_are_cut(opening, cuts):
    text = f"{opening}Is a < b?</think>\n\nYes, <it> is."
    pieces = [text[start:end] for start, end in pairwise([0, *sorted(cuts), len(text)])]
    *shown, _ = Reasoning().removed(iter([*pieces, AIMessage("")]), [], can_wait=True)
    assert "".join(shown) == "Yes, <it> is."
