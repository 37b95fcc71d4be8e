"""What every model service must do. The local provider's half is in local/test_real_model.py."""

import json
import threading
from importlib.util import find_spec
from itertools import repeat

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from pydantic import BaseModel

from services.errors import Stopped
from services.events import Notice, Usage
from services.models.errors import BadReply, DeadlinePassed, EmptyReply, ModelError, PromptTooLong
from services.models.models import Models
from tests.support.model_wire import KEY, KeepAlives, Refused, Silence, Streamed, Wire

WATSONX = pytest.param(
    "watsonx",
    marks=[
        pytest.mark.watsonx,
        pytest.mark.skipif(not find_spec("langchain_ibm"), reason="The extra is not installed."),
    ],
)
PATHS = {
    "openai": "/v1/responses",
    "azure": "/openai/v1/responses",
    "compatible": "/v1/chat/completions",
    "watsonx": "/ml/v1/text/chat_stream",
}
OVERFLOWS = {
    "openai": Refused(400, "Your messages resulted in 9000 tokens.", "context_length_exceeded"),
    "azure": Refused(400, "This model's maximum context length is 4096 tokens."),
    "compatible": Refused(400, "request (9000 tokens) exceeds the available context size (4096)"),
    "watsonx": Refused(400, "the number of input tokens 9000 cannot exceed the total tokens limit"),
}


class Verdict(BaseModel):
    urgent: bool


def weather(place: str, days: int = 1) -> str:
    """Get the forecast."""
    return f"Rain in {place} for {days} days."


def prompt_in(body):
    return body.get("input") or body["messages"]


def limit_in(body):
    names = {"max_output_tokens", "max_completion_tokens", "max_tokens"}
    (name,) = names & set(body)
    return body[name]


def schema_in(body):
    described = body.get("text", {}).get("format") or body.get("response_format", {}).get(
        "json_schema"
    )
    return described and described["schema"]


@pytest.fixture
def wire():
    with Wire() as server:
        yield server


@pytest.fixture(params=["openai", "azure", "compatible", WATSONX])
def provider(request):
    return request.param


@pytest.fixture
def connect(provider, wire, monkeypatch):
    monkeypatch.setattr("services.models.providers.openai.OPENAI_URL", f"{wire.url}/v1")
    if provider == "watsonx":
        send_everything_to(wire, monkeypatch)

    def connect(key=KEY, **more):
        settings = {
            "openai": {"OPENAI_API_KEY": key},
            "azure": {
                "DESKHAND_MODEL": "azure:desk",
                "AZURE_OPENAI_ENDPOINT": wire.url + "/",
                "AZURE_OPENAI_API_KEY": key,
            },
            "compatible": {
                "DESKHAND_MODEL": "openai:llama3.2:3b",
                "OPENAI_BASE_URL": f"{wire.url}/v1",
                "OPENAI_API_KEY": key,
            },
            "watsonx": {
                "DESKHAND_MODEL": "watsonx:mistralai/mixtral-8x7b-instruct-v01",
                "WATSONX_URL": "https://us-south.ml.cloud.ibm.com",
                "WATSONX_API_KEY": key,
                "WATSONX_PROJECT_ID": "project-1",
            },
        }
        return Models(settings[provider] | more)

    return connect


def send_everything_to(wire, monkeypatch):
    """IBM's client takes only IBM's own addresses, so its requests are turned to loopback."""
    import httpx

    send = httpx.HTTPTransport.handle_request

    def to_loopback(_, request):
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=wire.server_port)
        return send(direct, request)

    direct = httpx.HTTPTransport()
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", to_loopback)


def test_text_arrives_before_the_reply_is_complete(connect, provider, wire, watched):
    seen = threading.Event()
    wire.script(Streamed(["Restart ", lambda: seen.wait(10), "it."]))
    chunks = connect().chat().stream([SystemMessage("Be brief."), HumanMessage("Help")])

    assert next(chunks).text == "Restart "
    assert not watched.find(Usage)
    seen.set()

    assert "".join(chunk.text for chunk in chunks) == "it."
    assert wire.paths == [PATHS[provider]]
    assert [message["role"] for message in prompt_in(wire.bodies[0])] == ["system", "user"]
    assert [(use.input_tokens, use.output_tokens) for use in watched.find(Usage)] == [(21, 7)]


def test_an_agent_calls_a_tool_and_streams_its_answer_once(connect, wire):
    wire.script(
        Streamed(calls=[("weather", '{"place": "Oslo", "days": 2}')]),
        Streamed(["Take ", "a coat."]),
    )
    agent = create_agent(connect().chat(), [weather])

    stream = agent.stream({"messages": "Weather?"}, stream_mode="messages")

    assert "".join(m.text for m, _ in stream if isinstance(m, AIMessage)) == "Take a coat."
    (tool,) = wire.bodies[0]["tools"]
    assert tool.get("function", tool)["name"] == "weather"
    asked, result = prompt_in(wire.bodies[1])[-2:]
    if "input" in wire.bodies[1]:
        sent = asked["call_id"], result["call_id"], result["output"]
    else:
        sent = asked["tool_calls"][0]["id"], result["tool_call_id"], result["content"]
    assert sent == ("call_0", "call_0", "Rain in Oslo for 2 days.")


def test_a_named_tool_is_required_of_the_service(connect, wire):
    wire.script(Streamed(calls=[("weather", '{"place": "Oslo"}')]))
    connect().chat().bind_tools([weather, Verdict], tool_choice="weather").invoke("Hi")
    named = {"name": "weather"} if "input" in wire.bodies[0] else {"function": {"name": "weather"}}
    assert wire.bodies[0]["tool_choice"] == {"type": "function"} | named


def test_structured_replies_and_choices_send_their_schema(connect, wire):
    wire.script(Streamed(['{"urgent":', " true}"]), Streamed(['{"choice": "low"}']))
    models = connect()

    assert models.chat().with_structured_output(Verdict).invoke("Fire!") == Verdict(urgent=True)
    assert models.choose([HumanMessage("Urgency?")], ["high", "low"]) == "low"

    first, second = map(schema_in, wire.bodies)
    assert first["required"] == ["urgent"]
    assert second["properties"]["choice"]["enum"] == ["high", "low"]


def test_a_service_that_takes_no_schema_is_asked_in_words(connect, wire):
    wire.script(Refused(400, "This response_format type is unavailable."), Streamed(["low"]))
    assert connect().choose([HumanMessage("Urgency?")], ["high", "low"]) == "low"
    assert not schema_in(wire.bodies[1])


def test_a_stop_string_ends_the_text(connect, wire):
    wire.script(Streamed(["One.\nObserv", "ation: made up"]))
    assert connect().chat().invoke("Hi", stop=["\nObservation:"]).text == "One."
    assert "stop_sequences" not in wire.bodies[0]


def test_a_bad_key_names_its_setting_and_is_not_repeated(connect):
    with pytest.raises(
        ModelError, match=r"refused the key\. It said: .*key.* Check \w+_API_KEY"
    ) as raised:
        connect(key="wrong-key-9876543210").chat().invoke("Hi")
    assert "9876543210" not in str(raised.value)


def test_one_429_is_waited_out(connect, wire):
    wire.script(Refused(429, "Rate limit reached."), Streamed(["Done."]))
    assert connect().chat().invoke("Hi").text == "Done."


def test_a_lasting_429_says_to_wait(connect, wire):
    wire.script(Refused(429, "Rate limit reached."))
    with pytest.raises(ModelError, match=r"too many requests\. It said: Rate limit reached\. Wait"):
        connect().chat().invoke("Hi")
    assert len(wire.bodies) == 3


def test_silence_times_out(connect, wire):
    wire.script(Streamed(["Well", lambda: wire.closing.wait(10)]))
    with pytest.raises(ModelError, match="did not answer in time"):
        connect(DESKHAND_MODEL_TIMEOUT="0.3").chat().invoke("Hi")


def test_stop_does_not_wait_for_a_silent_service(connect, wire, watched):
    wire.script(Silence())
    threading.Timer(0.2, watched.control.stop.set).start()
    with pytest.raises(Stopped):
        connect().chat().invoke("Hi")


def test_text_that_reaches_the_limit_is_kept_with_a_notice(connect, wire, watched):
    wire.script(Streamed(["Step 1"], finish="length"))
    assert connect().chat(max_tokens=5).invoke("Hi").text == "Step 1"
    assert "cut off" in watched.find(Notice)[0].text
    assert limit_in(wire.bodies[0]) >= 5


def test_a_dropped_connection_is_not_taken_for_an_answer(connect, wire):
    wire.script(Streamed(["Step 1"], finish=None))
    with pytest.raises(ModelError, match="broke off"):
        connect().chat().invoke("Hi")


def test_a_call_or_object_that_is_cut_off_is_not_used(connect, wire):
    chat = connect().chat()
    wire.script(Streamed(calls=[("weather", '{"place": "Os')], finish="length"))
    with pytest.raises(BadReply, match="nothing was run"):
        chat.bind_tools([weather]).invoke("Hi")
    wire.script(Streamed(['{"urgent": t'], finish="length"))
    with pytest.raises(BadReply, match="cut off"):
        chat.with_structured_output(Verdict).invoke("Hi")


def test_a_prompt_refused_as_too_long_is_shortened_with_a_notice(connect, provider, wire, watched):
    wire.script(OVERFLOWS[provider], Streamed(["Done."]))

    assert connect().chat().invoke("Start " + "log line " * 2000 + "What now?").text == "Done."

    first, second = (json.dumps(prompt_in(body)) for body in wire.bodies)
    assert len(second) < 0.6 * len(first)
    assert "Start" in second and "What now?" in second
    assert "too long" in watched.find(Notice)[0].text


def test_a_prompt_that_never_fits_says_so(connect, provider, wire):
    wire.script(OVERFLOWS[provider])
    with pytest.raises(PromptTooLong):
        connect().chat().invoke("log line " * 2000)


def test_an_unknown_model_names_the_setting(connect, wire):
    wire.script(Refused(404, "The model does not exist.", "model_not_found"))
    with pytest.raises(ModelError, match="Check DESKHAND_MODEL"):
        connect().chat().invoke("Hi")


@pytest.mark.parametrize("provider", ["openai"])
def test_the_responses_api_calls_tools_and_stores_nothing(connect, wire):
    wire.script(Streamed(["Looking."], calls=[("weather", '{"place": "Oslo"}')]))

    reply = connect(DESKHAND_MODEL="openai:gpt-6-sol").chat().bind_tools([weather]).invoke("Hi")

    assert (reply.text, reply.tool_calls[0]["args"]) == ("Looking.", {"place": "Oslo"})
    assert (wire.paths, wire.bodies[0]["store"]) == (["/v1/responses"], False)
    assert wire.bodies[0]["tools"][0]["strict"] is False


@pytest.mark.parametrize("provider", ["openai", "azure", "compatible"])
def test_reasoning_and_signatures_come_back_after_a_stored_pause(connect, wire, tmp_path):
    calls = [("weather", '{"place": "Oslo"}')] * 2
    wire.script(Streamed(["Looking."], calls=calls, thought="sealed"), Streamed(["Rain."]))
    edit = {"type": "edit", "edited_action": {"name": "weather", "args": {"place": "Bergen"}}}
    pause = [HumanInTheLoopMiddleware({"weather": True})]

    for start in ({"messages": "Weather?"}, Command(resume={"decisions": [edit]})):
        with SqliteSaver.from_conn_string(str(tmp_path / "runs.db")) as saver:
            agent = create_agent(connect().chat(), [weather], middleware=pause, checkpointer=saver)
            state = agent.invoke(start, {"configurable": {"thread_id": "1"}})

    assert [m.content for m in state["messages"] if m.type == "ai"] == ["Looking.", "Rain."]
    body = wire.bodies[1]
    if "input" in body:
        _, thought, text, call, result = body["input"]
        assert (thought["id"], thought["encrypted_content"]) == ("rs_1", "sealed")
        assert text["content"][0]["text"] == "Looking."
        assert (call["id"], call["call_id"], result["call_id"]) == ("fc_0", "call_0", "call_0")
        assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    else:
        asked = body["messages"][1]
        (call,) = asked["tool_calls"]
        assert (call["id"], asked["reasoning_content"]) == ("call_0", "sealed")
        assert call["extra_content"] == {"google": {"thought_signature": "delaes"}}
    assert "Rain in Bergen" in json.dumps(prompt_in(body)[-1])


@pytest.mark.parametrize("provider", ["azure"])
def test_a_deployment_that_does_not_reason_is_asked_for_no_reasoning(connect, wire):
    refusal = Refused(400, "Encrypted content is not supported with this model.", param="include")
    wire.script(refusal, Streamed(["Done."]))
    models = connect()
    assert [models.chat().invoke("Hi").text for _ in range(2)] == ["Done.", "Done."]
    assert ["include" in body for body in wire.bodies] == [True, False, False]


def test_identical_calls_count_once(connect, wire):
    same = [("weather", '{"place": "Oslo", "days": 2}'), ("weather", '{"days":2,"place":"Oslo"}')]
    wire.script(Streamed(calls=[*same * 10, ("weather", '{"place": "Rome"}')]))
    calls = connect().chat().bind_tools([weather]).invoke("Hi").tool_calls
    assert [(call["id"], call["args"]["place"]) for call in calls] == [
        ("call_0", "Oslo"),
        ("call_20", "Rome"),
    ]


def test_an_id_that_the_server_used_before_is_replaced(connect, wire):
    wire.script(Streamed(calls=[("weather", '{"place": "Oslo"}')]))
    chat = connect().chat().bind_tools([weather])
    first = chat.invoke("Hi")
    second = chat.invoke([HumanMessage("Hi"), first, ("human", "Again")])
    assert first.tool_calls[0]["id"] == "call_0" != second.tool_calls[0]["id"]


def test_a_call_with_no_limit_of_its_own_still_has_one(connect, provider, wire):
    connect().chat().invoke("Hi")
    name = {"compatible": "max_tokens", "watsonx": "max_completion_tokens"}
    assert wire.bodies[0][name.get(provider, "max_output_tokens")] == limit_in(wire.bodies[0])
    assert 1000 < limit_in(wire.bodies[0]) < 20_000


def test_a_limit_that_the_service_refuses_is_lowered_and_the_prompt_kept(connect, wire, watched):
    chat = connect(DESKHAND_MODEL_REASONING_TOKENS="0").chat(3210)
    wire.script(Refused(400, "3210 is too large for a context length of 2048."), Streamed(["Yes."]))
    assert chat.invoke("log line " * 200).text == "Yes."
    assert limit_in(wire.bodies[1]) < 2048 and not watched.find(Notice)


def test_reasoning_gets_room_beyond_the_limit(connect, wire):
    spent = Streamed(thought="Let me see.", finish="length")
    wire.script(Streamed(["Yes."]))
    models = connect(DESKHAND_MODEL_REASONING_TOKENS="900")
    if not getattr(models.chat().model, "use_responses_api", False):
        wire.script(spent, Streamed(["Yes."]))

    assert models.chat(50).invoke("Hi").text == "Yes."
    assert limit_in(wire.bodies[-1]) == 950

    wire.script(spent)
    with pytest.raises(EmptyReply, match="DESKHAND_MODEL_REASONING_TOKENS"):
        models.chat(50).invoke("Hi")


def test_an_empty_reply_is_an_error(connect, wire):
    wire.script(Streamed([" "]))
    with pytest.raises(EmptyReply):
        connect().chat().invoke("Hi")


def test_keep_alives_end_at_the_deadline_and_the_connection_with_them(connect, wire):
    wire.script(KeepAlives())
    with pytest.raises(DeadlinePassed, match="DESKHAND_MODEL_DEADLINE"):
        connect(DESKHAND_MODEL_DEADLINE="2").chat().invoke("Hi")
    assert wire.hung_up.wait(30)


def test_a_stream_that_ignores_its_limit_is_ended(connect, wire):
    wire.script(Streamed(repeat("And again. " * 100)))
    with pytest.raises(BadReply, match="kept writing past its limit"):
        connect().chat(10).invoke("Hi")
    assert wire.hung_up.wait(30)


@pytest.mark.parametrize("in_a_list", [False, True])
def test_a_refusal_gives_the_servers_reason_without_secrets(connect, wire, in_a_list):
    reason = f"Region is closed to {KEY}, sk-ab****yz and https://ann:pw@proxy.example"
    wire.script(Refused(400, reason, in_a_list=in_a_list))
    with pytest.raises(ModelError) as raised:
        connect().chat().invoke("Hi")
    assert raised.value.cause.endswith(
        "refused the request: Region is closed to [hidden], [hidden] and "
        "https://[hidden]@proxy.example."
    )


def test_a_filtered_reply_is_not_taken_for_an_answer(connect, wire):
    wire.script(Streamed(["Well"], finish="content_filter"))
    with pytest.raises(ModelError, match="declined"):
        connect().chat().invoke("Hi")
