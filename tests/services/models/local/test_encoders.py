import sys
import threading

import numpy as np
import pytest

from services.control import Control, controlled_by
from services.errors import Stopped
from services.models.errors import ModelError
from services.models.models import Models


@pytest.fixture(scope="module")
def models():
    return Models({})


def test_texts_of_like_meaning_lie_close_whatever_shares_their_batch(models):
    texts = ["I forgot my password", "word " * 5000, "cannot remember my login", "", "paper jam"]

    vectors = np.array(models.embeddings().embed_documents(texts))

    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[4] + 0.3
    assert vectors[4] @ models.embeddings().embed_query("paper jam") > 0.999


def test_the_reranker_gives_the_scores_on_its_model_card(models):
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = models.rerank("How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.607, -4.320], abs=0.15)


def test_the_search_model_puts_a_question_beside_its_answer(models):
    texts = ["When does the post room close?", "Parcels are taken until 15:30.", "Lunch costs $7."]
    question, answer, other = np.array(models.search_embeddings().embed_documents(texts))
    assert question @ answer > question @ other + 0.03
    assert models.search_embeddings_id != models.embeddings_id


def test_without_openvino_the_search_models_give_the_same_results(models, monkeypatch):
    question = "When does the post room close?"
    texts = ["The post room closes at 15:30.", "Größe: parcels go to floor 2. " * 4, ""]

    def results(each):
        vectors = each.embeddings().embed_documents(texts)
        vectors += each.search_embeddings().embed_documents(texts)
        return vectors, each.rerank(question, texts)

    vectors, *logits = results(models)
    monkeypatch.setitem(sys.modules, "openvino", None)
    same_vectors, *same_logits = results(Models({}))

    # On some processors OpenVINO calculates in 16 bits.
    assert np.allclose(same_vectors, vectors, atol=0.005)
    assert np.allclose(same_logits, logits, atol=0.3)


def test_without_openvino_the_local_chat_model_names_the_way_out(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "openvino", None)
    model = Models({"DESKHAND_CACHE": str(tmp_path)}).local_model
    for use in (model.pending_setup, lambda: model.invoke("Hi")):
        with pytest.raises(ModelError, match=r"needs OpenVINO.*OPENAI_API_KEY"):
            use()


def test_a_query_does_not_wait_for_a_bulk_job_which_can_be_stopped(models):
    embeddings, control, outcome = models.embeddings(), Control(), []
    embeddings.embed_query("load")

    def bulk():
        with controlled_by(control), pytest.raises(Stopped) as stopped:
            embeddings.embed_documents(["word " * 200] * 1000)
        outcome.append(stopped.type)

    job = threading.Thread(target=bulk)
    job.start()
    job.join(0.7)
    assert len(embeddings.embed_query("printer")) == 384
    control.stop.set()
    job.join()
    assert outcome == [Stopped]
