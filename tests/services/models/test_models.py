import subprocess
import sys

import pytest
from langchain_core.messages import HumanMessage

from services.errors import SettingsError
from services.models.errors import BadReply, ModelError
from services.models.models import Models
from services.models.profile import SMALL
from services.settings import APP_FOLDER
from tests.support.scripted_model import ScriptedModel


@pytest.mark.parametrize(
    ("env", "label", "small"),
    [
        ({}, "SmolLM3-3B (local)", True),
        ({"OPENAI_API_KEY": "k"}, "gpt-5.4-mini (OpenAI)", False),
        ({"OPENAI_API_KEY": "k", "DESKHAND_MODEL_SMALL": "true"}, "gpt-5.4-mini (OpenAI)", True),
        ({"DESKHAND_MODEL": "openvino:a/Qwen3-8B-int4-ov"}, "Qwen3-8B-int4-ov (local)", False),
        (
            {"DESKHAND_MODEL": "openai:llama3:8b", "OPENAI_BASE_URL": "http://u:p@localhost:1/v1"},
            "llama3:8b (localhost)",
            False,
        ),
    ],
)
def test_settings_choose_the_model(env, label, small):
    models = Models(env)
    assert (models.label, models.profile == SMALL) == (label, small)


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"DESKHAND_MODEL": "openai:gpt-5.4"}, "OPENAI_API_KEY"),
        ({"DESKHAND_MODEL": "gpt-5.4"}, "PROVIDER:NAME"),
        ({"DESKHAND_MODEL": "openvino:"}, "PROVIDER:NAME"),
        ({"OPENAI_BASE_URL": "http://localhost:1/v1"}, "DESKHAND_MODEL"),
        ({"DESKHAND_MODEL": "openai:x", "OPENAI_BASE_URL": "localhost:1"}, "OPENAI_BASE_URL"),
        ({"DESKHAND_MODEL": "azure:x", "AZURE_OPENAI_API_KEY": "k"}, "AZURE_OPENAI_ENDPOINT"),
        ({"DESKHAND_MODEL": "watsonx:x", "WATSONX_API_KEY": "k"}, "WATSONX_URL and WATSONX_PROJ"),
    ],
)
def test_a_half_filled_setting_names_what_is_missing(env, named):
    with pytest.raises(SettingsError, match=named):
        Models(env).chat()


def test_making_the_models_imports_no_slow_library():
    program = (
        "import sys; from services.models.models import Models; Models({});"
        "assert not {'langchain_core', 'openvino', 'openai'} & set(sys.modules);"
        "Models({}).label; assert not {'openvino', 'openai'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=APP_FOLDER).returncode == 0


@pytest.mark.parametrize("said", ["in progress", '"In Progress".', '{"choice": "in progress"}'])
def test_a_choice_is_read_however_it_is_dressed(model, said):
    model.script(said)
    weights = Models(model.env).weigh([HumanMessage("State?")], ["in", "in progress"])
    assert list(weights.items()) == [("in progress", 1.0), ("in", 0.0)]


def test_a_reply_that_is_no_option_is_not_guessed_at(model):
    model.script("Nothing fits.")
    with pytest.raises(BadReply):
        Models(model.env).choose([HumanMessage("Well?")], ["no", "yes"])


def test_hosted_embeddings_are_sent_as_text_that_fits(model):
    vectors = Models(model.env).embeddings().embed_documents(["printer jam", "", "é" * 9000])
    assert [round(sum(x * x for x in vector), 6) for vector in vectors] == [1, 1, 1]
    assert model.embedded == ["printer jam", " ", "é" * 4000]


def test_a_server_that_is_down_names_its_setting(monkeypatch):
    monkeypatch.setattr("services.models.providers.openai.RETRIES", 0)
    with ScriptedModel() as gone:
        pass
    with pytest.raises(ModelError, match=r"could not be reached.*OPENAI_BASE_URL"):
        Models(gone.env).chat().invoke("Hi")
