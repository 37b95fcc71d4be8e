"""A loaded OpenVINO GenAI model: text in, text out."""

import mmap
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from services.models.errors import ModelError, PromptTooLong
from services.models.local.prompt import shared_length
from services.models.local.runtime import SHARED_CPU, genai, ov
from services.models.local.tokenizer import ChatTokenizer
from services.models.local.weights import read_json

MAX_WINDOW = 8192
NPU_WINDOW = 4096
# The prefix cache holds a full window and this much more: 0.4 GB in all for the default model.
SPARE_CACHED_TOKENS = 1024
TOKENS_PER_SLICE = 256
BLOCK_TOKENS = 32
REMEMBERED_PROMPTS = 32
RELEASE_EVERY_SECONDS = 0.2
MAX_LOOP_TOKENS = 120
MIN_LOOP_RUN = 48
_CLASS_OR_LITERAL = re.compile(r'\[(?:\\.|[^\]\\]){0,100}+\]|("(?:\\.|[^"\\])*")')
_BEFORE_HEX_DIGIT = re.compile(r"((?:\\u00..|[\x7f-\xff])(?=[0-9a-fA-F]))|\\.")


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: int
    cut_off: bool
    log_probability: float


class Engine:
    """Not for two threads at once, except for its tokenizer."""

    def __init__(self, folder: Path, device: str, window: int | None) -> None:
        self._caches = device != "NPU"
        limit = NPU_WINDOW if device == "NPU" else MAX_WINDOW
        trained = read_json(folder / "config.json").get("max_position_embeddings")
        self.window: int = window or min(limit, trained or limit)
        try:
            self.tokenizer = ChatTokenizer(folder)
            self._pipeline = self._load(folder, device)
        except (RuntimeError, ValueError) as error:
            raise ModelError(
                f"OpenVINO could not load the model: {str(error).strip().splitlines()[-1]}",
                f"Check DESKHAND_DEVICE and the free memory, and that {folder} is complete.",
            ) from error
        self._recent: deque[list[int]] = deque(maxlen=REMEMBERED_PROMPTS)
        self.cached_tokens = 0
        """About how many have ever gone into the cache. The least recently used make way."""

    def _load(self, folder: Path, device: str) -> Any:
        with (folder / "openvino_model.bin").open("rb") as file:
            self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        # Loading repacks the weights. Unless let go, the file's pages double the memory.
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(self._compile, folder, device)
            while wait([loading], RELEASE_EVERY_SECONDS).not_done:
                self._release_file_pages()
        self._release_file_pages()
        return loading.result()

    def _compile(self, folder: Path, device: str) -> Any:
        defaults = folder / "generation_config.json"
        build = partial(
            genai.LLMPipeline,
            (folder / "openvino_model.xml").read_text(encoding="utf-8"),
            ov.Tensor(np.frombuffer(self._weights, np.uint8), shared_memory=True),
            self.tokenizer.runtime,
            device,
            genai.GenerationConfig(defaults) if defaults.exists() else genai.GenerationConfig(),
            **_options(device, self.window),
        )
        try:
            pipeline = build(**(_prefix_cache(device, self.window) if self._caches else {}))
        except RuntimeError as error:
            # The cache rests on paged attention, which ARM without SVE lacks, as on Apple's chips.
            if "PagedAttention" not in str(error):
                raise
            pipeline, self._caches = build(ATTENTION_BACKEND="SDPA"), False
        # Some weights are repacked only at the first run.
        pipeline.generate(ov.Tensor(np.array([self.encode("Hello")], np.int64)), max_new_tokens=2)
        return pipeline

    def _release_file_pages(self) -> None:
        if sys.platform != "win32":
            self._weights.madvise(mmap.MADV_DONTNEED)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text)

    def read_ahead(self, ids: list[int], step: int = TOKENS_PER_SLICE) -> Iterator[tuple[int, int]]:
        """Put all but the end of a prompt in the prefix cache, yielding (read, to read).

        The runtime cannot be interrupted while it reads, so a long prompt goes in by slices.
        """
        if not self._caches:
            return
        known = self._known(ids)
        for end in range(known + step, len(ids) - BLOCK_TOKENS, step):
            yield end - step - known, len(ids) - known
            self.complete(ids[:end], max_tokens=1)

    def _known(self, ids: list[int]) -> int:
        """How much of a prompt's start is likely to be in the cache."""
        return max((shared_length([ids, seen]) for seen in self._recent), default=0)

    def complete(
        self,
        ids: list[int],
        max_tokens: int,
        grammar: str | None = None,
        enough: Callable[[str], bool] = lambda text: False,
        scored: bool = False,
    ) -> Completion:
        """Generate until the end, or until `enough` says so of the text so far."""
        if len(ids) >= self.window:
            raise PromptTooLong
        config = self._pipeline.get_generation_config()
        config.do_sample = False
        config.max_new_tokens = min(max_tokens, self.window - len(ids))
        config.logprobs = int(scored)
        if grammar:
            exact = _with_literals_split(grammar)
            config.structured_output_config = genai.StructuredOutputConfig(grammar=exact)
        listener = _Listener(self.tokenizer, enough)
        try:
            result = self._pipeline.generate(ov.Tensor(np.array([ids], np.int64)), config, listener)
        except RuntimeError as error:
            raise ModelError(
                "The local model failed.", "Try again. If it recurs, check the free memory."
            ) from error
        if self._caches:
            self.cached_tokens += len(ids) - self._known(ids) + len(listener.tokens) + BLOCK_TOKENS
        self._recent = deque(
            (seen for seen in self._recent if seen != ids[: len(seen)]), REMEMBERED_PROMPTS
        )
        self._recent.append(ids)
        ran_out = result.finish_reasons[0] == genai.GenerationFinishReason.LENGTH
        return Completion(
            text=listener.text,
            tokens=len(listener.tokens),
            cut_off=listener.looping or (ran_out and not listener.satisfied),
            log_probability=result.scores[0],
        )


class _Listener(genai.StreamerBase):  # type: ignore[misc]
    """The runtime's own text streamer lags by some tokens, which would delay every early stop."""

    def __init__(self, tokenizer: ChatTokenizer, enough: Callable[[str], bool]) -> None:
        super().__init__()
        self.tokens: list[int] = []
        self.text = ""
        self.satisfied = self.looping = False
        self._tokenizer = tokenizer
        self._enough = enough

    def write(self, tokens: int | list[int]) -> Any:
        if not (self.satisfied or self.looping):
            self.tokens += tokens if isinstance(tokens, list) else [tokens]
            # A character of several tokens decodes as U+FFFD until its last one has come.
            self.text = self._tokenizer.decode(self.tokens).rstrip("\ufffd")
            self.satisfied = self._enough(self.text)
            self.looping = not self.satisfied and is_looping(self.tokens)
        status = genai.StreamingStatus
        return status.STOP if self.satisfied or self.looping else status.RUNNING

    def end(self) -> None:
        pass


def is_looping(tokens: Sequence[int]) -> bool:
    """A small model that has written the same thing three times running never gets out."""
    for period in range(1, MAX_LOOP_TOKENS):
        run = max(3 * period, MIN_LOOP_RUN)
        if len(tokens) >= run and tokens[-run:-period] == tokens[period - run :]:
            return True
    return False


def _with_literals_split(grammar: str) -> str:
    r"""The runtime rewrites "éc" as "\xe9c" and reads that as one character. "é" "c" is safe."""

    def split(match: re.Match[str]) -> str:
        parts = _BEFORE_HEX_DIGIT.sub(lambda at: f'{at[1]}" "' if at[1] else at[0], match[0])
        return f"({parts})" if match[1] and parts != match[0] else match[0]

    return _CLASS_OR_LITERAL.sub(split, grammar)


def _prefix_cache(device: str, window: int) -> dict[str, Any]:
    scheduler = genai.SchedulerConfig()
    scheduler.enable_prefix_caching = True
    scheduler.max_num_batched_tokens = TOKENS_PER_SLICE + 32
    tokens_per_block = BLOCK_TOKENS if device == "CPU" else 16
    scheduler.num_kv_blocks = (window + SPARE_CACHED_TOKENS) // tokens_per_block
    return {"scheduler_config": scheduler}


def _options(device: str, window: int) -> dict[str, Any]:
    if device == "NPU":
        return {"MAX_PROMPT_LEN": window - window // 4, "MIN_RESPONSE_LEN": window // 4}
    if device != "CPU":
        return {}
    # Activations in 8-bit groups turn the matrix products into integer ones, which are faster.
    return {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 64, **SHARED_CPU}
