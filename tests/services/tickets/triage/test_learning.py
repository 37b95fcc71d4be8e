import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.accounts import ANALYST, SENIOR
from services.control import Control, controlled_by
from services.errors import DeskhandError
from services.events import Notice, Progress
from services.search import embeddings
from services.search.cache import load_arrays
from services.tickets.triage.learner import CACHE_FOLDER
from services.tickets.triage.service import BY_WORDS, Triage
from tests.support.triage import add_history, add_incident, group_ids


def stamp(desk, name):
    return (desk.installation.folder / CACHE_FOLDER / name).stat().st_mtime_ns


def stored_vectors(desk):
    files = (desk.installation.home / CACHE_FOLDER).glob("*.npz")
    return [len(load_arrays(path, "digests")[0]) for path in files]


def test_keywords_answer_while_the_vectors_are_still_being_made(demo, desk, triage, model):
    number = add_incident(demo, "Badge reader offline")
    asked, release = threading.Event(), threading.Event()

    class Held(list):
        def __iadd__(self, texts):
            asked.set()
            release.wait(30)
            return self

    model.embedded = Held()
    triage.start()
    assert asked.wait(30)
    events, version = [], triage.version
    with controlled_by(Control(events.append)):
        assert triage.similar("badge reader")[0].number == number
    assert triage.ready
    assert triage.learning
    assert events == [Notice(text=BY_WORDS)]
    release.set()
    triage.learn()
    assert triage.version > version


def test_once_ready_a_request_only_confirms_its_results(demo, triage, model):
    row = add_history(demo, 12)[0]
    triage.learn()
    triage.similar("warm up the vpn tunnel")
    demo.traffic.clear()
    model.embedded.clear()
    assert triage.similar(f"{row['short_description']}\n{row['description']}", 3, row["number"])
    assert (demo.traffic.total, model.embedded) == (1, [])


def test_people_who_sign_in_together_embed_each_text_once(demo, make_desk, model):
    add_history(demo, 30)
    add_incident(demo, "Till frozen")
    add_incident(demo, "Till  frozen")
    desks = [make_desk(), make_desk(ANALYST), make_desk(SENIOR)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda desk: desk.service(Triage).learn(), desks))
    assert len(model.embedded) == len(set(model.embedded)) == 31


def test_a_restart_embeds_and_trains_nothing_and_answers_the_same(demo, make_desk, model):
    add_history(demo, 120)
    first = make_desk().service(Triage).suggest("printer toner")
    desk = make_desk()
    stamps = [stamp(desk, name) for name in ("wording.npz", "group.npz")]
    model.embedded.clear()
    assert desk.service(Triage).suggest("printer toner") == first
    assert model.embedded == ["printer toner"]
    assert stamps == [stamp(desk, name) for name in ("wording.npz", "group.npz")]


def test_a_small_change_is_searchable_at_once_and_only_a_large_one_retrains(
    demo, desk, triage, model
):
    add_history(demo, 120)
    triage.learn()
    trained = stamp(desk, "group.npz")
    model.embedded.clear()
    new = add_incident(demo, "Till frozen", state="7", assignment_group=group_ids(demo)["Mail"])
    triage.learn()
    assert (model.embedded, stamp(desk, "group.npz")) == (["Till frozen"], trained)
    assert triage.similar("frozen till")[0].number == new
    add_history(demo, 12, seed=1)
    triage.learn()
    assert "133 past incidents" in triage.accuracy()[0].note


def test_a_small_change_is_learnt_after_a_day(demo, triage, monkeypatch):
    add_history(demo, 120)
    triage.learn()
    add_history(demo, 1, seed=1)
    tomorrow = time.time() + 25 * 3600
    monkeypatch.setattr("services.tickets.triage.predictor.time.time", lambda: tomorrow)
    triage.learn()
    assert "121 past incidents" in triage.accuracy()[0].note


def test_damaged_files_are_made_again(demo, make_desk):
    add_history(demo, 120)
    desk = make_desk()
    first = desk.service(Triage).suggest("printer toner")
    for path in desk.installation.home.rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:200])
    assert make_desk().service(Triage).suggest("printer toner") == first


def test_the_vector_of_a_deleted_incident_leaves_the_disk(demo, make_desk, model):
    rows = add_history(demo, 6)
    make_desk().service(Triage).learn()
    demo.delete("incident", rows[0]["number"])
    (desk := make_desk()).service(Triage).learn()
    assert stored_vectors(desk) == [5]
    assert len(model.embedded) == 6


def test_many_small_vector_files_are_merged(demo, desk, triage, monkeypatch):
    monkeypatch.setattr("services.tickets.triage.learner.TEXTS_PER_BATCH", 2)
    monkeypatch.setattr(embeddings, "MAX_FILES", 2)
    add_history(demo, 6)
    triage.learn()
    assert stored_vectors(desk) == [6]


def test_another_embedding_model_gets_vectors_of_its_own(demo, make_desk, model):
    add_history(demo, 6)
    make_desk().service(Triage).learn()
    desk = make_desk(DESKHAND_EMBEDDINGS="openai:another")
    desk.service(Triage).learn()
    assert (len(model.embedded), stored_vectors(desk)) == (12, [6])


def test_without_an_embedding_model_keywords_still_answer(demo, make_desk, tmp_path):
    number = add_incident(demo, "Badge reader offline")
    triage = make_desk(DESKHAND_EMBEDDINGS=f"openvino:{tmp_path}").service(Triage)
    assert triage.similar("badge reader")[0].number == number
    assert isinstance(triage.error, DeskhandError)
    with pytest.raises(DeskhandError):
        triage.learn()


def test_whoever_waits_sees_progress(demo, triage):
    add_history(demo, 6)
    demo.faults.request_latency = 0.25  # Progress is polled, so a quicker job may show none.
    events = []
    with controlled_by(Control(events.append)):
        triage.learn()
    assert any(isinstance(each, Progress) for each in events)
