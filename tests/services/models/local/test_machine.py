"""A machine that is too small is told so before the download."""

import shutil
from types import SimpleNamespace

import psutil
import pytest

from services.models.checks import check_models
from services.models.errors import ModelError
from services.models.local import install, machine
from services.models.local.hub_client import hub
from services.models.models import Models

DEFAULT = "HuggingFaceTB/SmolLM3-3B"


@pytest.fixture(autouse=True)
def computer(tmp_path, monkeypatch):
    """Has 16 GB of memory, 100 GB of disk, no control group and nothing downloaded."""
    computer = SimpleNamespace(total=16e9, free=100e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: computer)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: computer)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path / "groups")
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub, "list_repo_files", lambda name: pytest.fail("A download began."))
    return computer


@pytest.mark.parametrize(
    ("own", "limits", "expected"),
    [
        ("0::/", {"memory.max": "max"}, 16e9),
        ("0::/", {"memory.max": "4000000000"}, 4e9),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "3000000000"}, 3e9),
        ("4:memory:/docker/1f", {"memory/memory.limit_in_bytes": "2000000000"}, 2e9),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, 16e9),
    ],
)
def test_a_containers_limit_counts(own, limits, expected, tmp_path):
    (tmp_path / "own").write_text(f"{own}\n")
    for name, limit in limits.items():
        (tmp_path / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "groups" / name).write_text(f"{limit}\n")
    assert machine.memory_limit() == expected


def test_six_gigabytes_of_memory_are_enough(computer, tmp_path):
    computer.total = 6e9
    assert Models({"DESKHAND_CACHE": str(tmp_path)}).local_model.pending_setup()


def test_the_page_and_doctor_name_what_would_fit(computer, tmp_path, monkeypatch):
    computer.total = 3e9
    models = Models({"DESKHAND_CACHE": str(tmp_path)})
    models.prepare()
    with pytest.raises(ModelError):
        models.wait_until_prepared()
    for search_model in ("_check_embeddings", "_check_reranker"):
        monkeypatch.setattr(f"services.models.checks.{search_model}", lambda *_: None)

    check = check_models(models)[0]

    assert "this machine or container has 3.0 GB" in models.error.cause
    assert "SmolLM2-360M-Instruct fits), a hosted model or" in models.error.next_step
    assert (check.status, check.detail) == ("failed", models.error.cause)


def test_the_download_and_the_conversion_add_up_on_one_disk(computer, tmp_path):
    computer.free = 8e9
    with pytest.raises(ModelError, match=r"needs 9.2 GB on the disk of .* 8.0 GB free") as refusal:
        install.installed(DEFAULT, tmp_path)
    assert "SmolLM2-1.7B-Instruct fits" in refusal.value.next_step
