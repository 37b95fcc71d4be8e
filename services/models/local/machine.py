"""Whether this machine can hold and run a chat model, asked before anything is downloaded."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

import psutil

from services.errors import SettingsError
from services.models.errors import ModelError
from services.models.local.hub import short_name, size_text
from services.models.local.runtime import ov

PARAMETERS = {
    "HuggingFaceTB/SmolLM3-3B": 3.08e9,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 1.71e9,
    "HuggingFaceTB/SmolLM2-360M-Instruct": 0.36e9,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 0.135e9,
}
"""Known beforehand, so that `doctor` can answer with no network. The largest comes first."""
# The weights take a byte each, and the prefix cache grows roughly with them.
MEMORY_PER_PARAMETER = 1.25
APP_MEMORY = 2e9
CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def check_device(device: str) -> None:
    present = ov.Core().available_devices
    if not any(device in {each, each.partition(".")[0]} for each in present):
        raise SettingsError(
            f"OpenVINO finds no device called {device}.",
            f"Set DESKHAND_DEVICE to one of {', '.join(present)}, or install the device's driver.",
        )


def check_memory(source: str, parameters: float) -> None:
    memory, needed = memory_limit(), _memory_needed(parameters)
    if memory < needed:
        smaller = [name for name, size in PARAMETERS.items() if _memory_needed(size) <= memory]
        raise ModelError(
            f"Deskhand needs {size_text(needed)} of memory with {short_name(source)}, and this "
            f"machine or container has {size_text(memory)}.",
            f"Give it more memory, or {_alternatives(smaller)}",
        )


def check_disk(source: str, needs: Mapping[Path, float]) -> None:
    """`needs` gives the bytes to be written in each folder. Folders on one disk add up."""
    places = {folder: _existing(folder) for folder in needs}
    by_disk: Counter[int] = Counter()
    for folder, place in places.items():
        by_disk[place.stat().st_dev] += int(needs[folder])
    for folder, place in places.items():
        free, needed = shutil.disk_usage(place).free, by_disk[place.stat().st_dev]
        if free < needed:
            size = PARAMETERS.get(source, sum(needs.values()))
            # Two bytes a parameter are downloaded, and one is converted.
            smaller = [name for name, each in PARAMETERS.items() if each < min(size, free / 3)]
            raise ModelError(
                f"Setting up {short_name(source)} needs {size_text(needed)} on the disk of "
                f"{folder}, which has {size_text(free)} free.",
                "Free some space, move HF_HOME and DESKHAND_CACHE to a larger disk, or "
                + _alternatives(smaller),
            )


def memory_limit() -> int:
    """All of the memory, not what is free now: other programs can be closed."""
    return min([int(psutil.virtual_memory().total), *_cgroup_limits()])


def _cgroup_limits() -> Iterator[int]:
    """Those of this process's control group and its parents, in either version of the interface."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        group = PurePosixPath(line.split(":", 2)[2].lstrip("/"))
        for each in (group, *group.parents):
            for file in (
                CGROUPS / each / "memory.max",
                CGROUPS / "memory" / each / "memory.limit_in_bytes",
            ):
                if file.exists() and (limit := file.read_text().strip()).isdigit():
                    yield int(limit)


def _memory_needed(parameters: float) -> float:
    return APP_MEMORY + MEMORY_PER_PARAMETER * parameters


def _alternatives(smaller: list[str]) -> str:
    local = f"a smaller model (openvino:{smaller[0]} fits), " if smaller else ""
    return (
        f"set DESKHAND_MODEL to {local}a hosted model or a small ready OpenVINO model. "
        "See docs/models.md."
    )


def _existing(folder: Path) -> Path:
    return next(each for each in (folder, *folder.absolute().parents) if each.exists())
