"""A reply in the making, which code and the model write in turns."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from services.errors import Stopped
from services.models.local.grammar import one_of
from services.models.local.prompt import shared_length

if TYPE_CHECKING:
    from services.models.local.engine import Completion, Engine


class OutOfTokens(Exception):
    pass


class Draft:
    """Text that code writes is read in one pass, many times faster than it could be generated."""

    def __init__(
        self, engine: "Engine", prompt: str, max_tokens: int, abandoned: Callable[[], bool]
    ) -> None:
        self.text = ""
        self.generated_tokens = 0
        self._engine = engine
        self._prompt = prompt
        self._max_tokens = max_tokens
        self._abandoned = abandoned

    def write(self, text: str) -> None:
        self.text += text

    def generate(
        self, grammar: str | None, enough: Callable[[str], bool], max_tokens: int | None = None
    ) -> "Completion":
        """What the model would write next. The caller writes what it keeps of that."""
        allowed = max_tokens or self._max_tokens - self.generated_tokens
        if allowed <= 0:
            raise OutOfTokens
        completion = self._engine.complete(
            self._ids(), allowed, grammar, lambda text: self._abandoned() or enough(text)
        )
        self.generated_tokens += completion.tokens
        return completion

    def pick(self, options: Sequence[str]) -> str:
        """Write one option. The model generates only until the options left are down to one."""
        options = list(dict.fromkeys(options))
        if len(options) == 1:
            self.write(options[0])
            return options[0]
        shared = _whole_words(options[0][: shared_length(options)])
        self.write(shared)
        ending = self._pick_among([option.removeprefix(shared) for option in options])
        self.write(ending)
        return shared + ending

    def _pick_among(self, options: Sequence[str]) -> str:
        grammar = f"root ::= {one_of(options)}"
        # A limit ends generation a step sooner than a callback can, so it is tried first.
        longest = max(len(option.encode()) for option in options)
        for limit in (max(self._telling_lengths(options)), longest + 1):
            said = self.generate(grammar, lambda text: len(fitting(text, options)) == 1, limit)
            left = fitting(said.text, options)
            if len(left) == 1 or (left and not said.cut_off):
                return min(left, key=len)
        raise OutOfTokens

    def weigh(self, options: Sequence[str]) -> dict[str, float]:
        """The probability of each option, given that the reply starts with one of them."""
        ids, scores = self._ids(), []
        if [len(self._engine.encode(option)) for option in options] == [1, 1]:
            # Of two words, one that the model is fairly sure of leaves the rest to the other.
            said = self._engine.complete(ids, 1, f"root ::= {one_of(options)}", scored=True)
            self.generated_tokens += said.tokens
            share, chosen = math.exp(said.log_probability), fitting(said.text, options)
            if share >= 0.5 and len(chosen) == 1:
                return {option: share if option in chosen else 1 - share for option in options}
        for option, length in zip(options, self._telling_lengths(options), strict=True):
            forced = self._engine.complete(ids, length, f"root ::= {one_of([option])}", scored=True)
            self.generated_tokens += forced.tokens
            scores.append(forced.log_probability)
        odds = [math.exp(score - max(scores)) for score in scores]
        return {option: each / sum(odds) for option, each in zip(options, odds, strict=True)}

    def _telling_lengths(self, options: Sequence[str]) -> list[int]:
        """For each option, how many tokens set it apart from all the others."""
        ids = [self._engine.encode(option) for option in options]
        order = sorted(range(len(ids)), key=ids.__getitem__)
        lengths = [1] * len(ids)
        for one, other in pairwise(order):
            length = shared_length([ids[one], ids[other]]) + 1
            lengths[one], lengths[other] = max(lengths[one], length), length
        return lengths

    def _ids(self) -> list[int]:
        if self._abandoned():
            raise Stopped
        return self._engine.encode(self._prompt + self.text)


def fitting(text: str, options: Sequence[str]) -> list[str]:
    """The options that start with the text. Some tokenizers drop a leading space."""
    return [option for option in options if option.lstrip().startswith(text.lstrip())]


def _whole_words(shared: str) -> str:
    """The part of a shared start that surely ends where a token does."""
    return shared[: max(shared.rfind(" "), 0)]
