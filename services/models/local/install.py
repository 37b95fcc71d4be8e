"""Get a chat model into a folder that OpenVINO can load: download it, and convert it once."""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock, Timeout

from services.control import emit
from services.events import Progress
from services.models.errors import ModelError
from services.models.local.hub import (
    cached_folder,
    download_folder,
    fetch,
    given_folder,
    short_name,
    size_text,
)
from services.models.local.machine import PARAMETERS, check_disk, check_memory
from services.models.local.matrices import PORTABLE, best_form
from services.models.local.weights import SHARD_INDEX, WEIGHTS, count_parameters, weight_files
from services.settings import APP_FOLDER

FORMAT = 1
"""Part of a converted model's folder name. Raise it when older conversions must be redone."""
MODEL_FILES = tuple(
    f"openvino_{part}.{suffix}" for part in ("model", "detokenizer") for suffix in ("xml", "bin")
)
READY_FILES = (*MODEL_FILES, "openvino_tokenizer.xml", "openvino_tokenizer.bin")
DESCRIPTION_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
TEMPLATE = "chat_template.jinja"


def is_ready(folder: Path) -> bool:
    """A model exported by OpenVINO's tools has a tokenizer of their making. Ours has not."""
    if any(folder.glob("openvino_tokenizer.*")):
        return _holds(folder, READY_FILES)
    return _holds(folder, [*MODEL_FILES, *DESCRIPTION_FILES])


def ready_folder(source: str, cache: Path, device: str = "CPU") -> Path | None:
    """Where the model is, if there is nothing left to download or convert."""
    converted = (_converted_folder(source, cache, form) for form in (best_form(device), PORTABLE))
    folders = (*converted, cached_folder(source))
    return next((folder for folder in folders if folder and is_ready(folder)), None)


def check_room(source: str, cache: Path) -> None:
    """Raises if the model's size is known and the machine is too small. Uses no network."""
    folder = cached_folder(source)
    files = [file for file in weight_files(folder) if file.exists()] if folder else []
    parameters = PARAMETERS.get(source) or sum(map(count_parameters, files))
    if parameters:
        missing = 2 * parameters - sum(file.stat().st_size for file in files)
        download = {} if folder and _has_weights(folder) else {download_folder(): missing}
        check_memory(source, parameters)
        check_disk(source, download | {cache: parameters})


def installed(source: str, cache: Path, device: str = "CPU") -> Path:
    if folder := ready_folder(source, cache, device):
        return folder
    target = _converted_folder(source, cache, best_form(device))
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{target}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        emit(Progress(label=f"Waiting for another Deskhand to set up {short_name(source)}"))
        lock.acquire()
    try:
        return ready_folder(source, cache, device) or _install(source, cache, best_form(device))
    finally:
        lock.release()


def _install(source: str, cache: Path, form: str) -> Path:
    target = _converted_folder(source, cache, form)
    # The folder gets its name only when it is whole, so an interrupted conversion starts afresh.
    for leftover in target.parent.glob(f"{target.name}.partial*"):
        shutil.rmtree(leftover, ignore_errors=True)
    check_room(source, cache)
    folder = fetch(source, _ready_or_description, lambda each: is_ready(each) or _described(each))
    if is_ready(folder):
        return folder
    if not _convertible(folder):
        raise ModelError(
            f"{source} is not an OpenVINO model, and Deskhand converts only SmolLM models.",
            "Choose a ready OpenVINO model, or export this one as docs/models.md describes.",
        )
    folder = fetch(source, _weights_and_description, _has_weights)
    check_room(source, cache)
    partial = Path(tempfile.mkdtemp(prefix=f"{target.name}.partial", dir=target.parent))
    try:
        _convert(folder, partial, short_name(source), form)
        shutil.rmtree(target, ignore_errors=True)
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return target


def _convert(source: Path, target: Path, name: str, form: str) -> None:
    """In a process of its own, which gives back the several GB that conversion needs."""
    size = sum(file.stat().st_size for file in weight_files(source))
    label = f"Converting {name} ({size_text(size)}, once)"
    emit(Progress(label=label, done=0, total=1))
    folders = [str(source.resolve()), str(target)]
    command = [sys.executable, "-m", "services.models.local.convert", *folders, form]
    with subprocess.Popen(
        command, cwd=APP_FOLDER, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            for line in process.stdout or ():
                if line.startswith("done "):
                    emit(Progress(label=label, done=float(line.split()[1]), total=1))
        except BaseException:
            process.kill()
            process.wait()
            raise
    if process.returncode:
        raise ModelError(
            f"{name} could not be converted.",
            "Check the free memory and disk space, then try again.",
        )


def _ready_or_description(names: Sequence[str]) -> list[str]:
    if READY_FILES[0] not in names:
        return [name for name in names if name in DESCRIPTION_FILES]
    return [
        name
        for name in names
        if name in READY_FILES or ("/" not in name and name.endswith((".json", ".jinja")))
    ]


def _weights_and_description(names: Sequence[str]) -> list[str]:
    wanted = {*DESCRIPTION_FILES, TEMPLATE, SHARD_INDEX, WEIGHTS}
    return [name for name in names if name in wanted or fnmatch(name, "model-*-of-*.safetensors")]


def _has_weights(folder: Path) -> bool:
    return _holds(folder, DESCRIPTION_FILES) and all(map(Path.exists, weight_files(folder)))


def _described(folder: Path) -> bool:
    """An OpenVINO model that is still partly missing has these files too, and does not count."""
    return _holds(folder, DESCRIPTION_FILES) and not any(folder.glob("openvino_*"))


def _convertible(folder: Path) -> bool:
    config, tokenizer, options = (json.loads((folder / n).read_bytes()) for n in DESCRIPTION_FILES)
    unsupported = ("rope_scaling", "attention_bias", "mlp_bias", "use_sliding_window")
    return (
        config.get("model_type") in {"llama", "smollm3"}
        and "rope_theta" in config
        and not any(map(config.get, unsupported))
        and (tokenizer.get("decoder") or {}).get("type") == "ByteLevel"
        and (config["model_type"] == "smollm3" or "chat_template" in options)
    )


def _converted_folder(source: str, cache: Path, form: str) -> Path:
    identity = source
    if (folder := given_folder(source)) and (weights := weight_files(folder)[0]).exists():
        identity = f"{weights.resolve()} {weights.stat().st_mtime_ns}"
    digest = hashlib.sha256(f"{FORMAT} {identity}".encode()).hexdigest()[:8]
    suffix = "" if form == PORTABLE else f"-{form}"
    return cache / "models" / f"{short_name(source)}-{digest}{suffix}"


def _holds(folder: Path, names: Sequence[str]) -> bool:
    return all((folder / name).exists() for name in names)
