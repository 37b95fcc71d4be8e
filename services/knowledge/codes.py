"""Codes such as E21, 0x80070005 or room B-762, which models take for their look-alikes."""

import re
from dataclasses import dataclass

from services.text.record_numbers import RECORD_NUMBER
from services.text.tokens import fold, without_link_targets

IDENTIFIER = re.compile(r"\b(?:(?:[A-Z][a-z]+){3,}|[A-Z]+(?:_[A-Z]+)+)\b")
"""A code with no digit, such as ERR_TIMED_OUT or InvalidAccessKey."""
_TOKEN = re.compile(r"(?<![\w.])(?<![\w.-]-)#?[^\W_]+(?:[-_.][^\W_]+)*")
_ERROR_WORD = re.compile(r"\b(?:errors?|codes?|faults?|status|http)(?: is| of| number)?\W{1,3}$")
_ERROR_WORD_AFTER = re.compile(r"\W{1,2}(?:error|fault)\b")
_QUANTITY = re.compile(r"[\d.]+-?(?:[a-z]{1,3}|[a-z]{4,}s?)|[\d.-]+")
_ENTRY = re.compile(r"^[|#* -]{0,8}(\d{2,6}|(?<=-)\d)(?: ?[|(]|:(?!\d)| - |$)", re.M)


@dataclass(frozen=True)
class Code:
    key: str
    """Without case or punctuation, so that `e-21` is `E21`."""
    is_error: bool

    @property
    def shape(self) -> str:
        if self.key.startswith("0x"):
            return "0x"
        if len(stem := re.sub(r"\d.*", "", self.key)) > 1:
            return stem
        return re.sub(r"\d+", "9", re.sub(r"[^\W\d]", "a", self.key))

    def resembles(self, other: "Code") -> bool:
        return self.shape == other.shape or (self.is_error and other.is_error)


def codes_in(text: str) -> list[Code]:
    """A bare number is a code only after `#`, beside a word such as "error", or as a label."""
    folded = fold(RECORD_NUMBER.sub("", without_link_targets(text)))
    entries = {entry.start(1) for entry in _ENTRY.finditer(folded)}
    found = []
    for match in _TOKEN.finditer(folded):
        token = match[0]
        if not re.search(r"\d", token):
            continue
        is_error = token.startswith("0x") or bool(
            _ERROR_WORD.search(folded[max(0, match.start() - 20) : match.start()])
            or _ERROR_WORD_AFTER.match(folded, match.end())
        )
        if is_error or not _QUANTITY.fullmatch(token) or match.start() in entries:
            found.append(Code(_key(token), is_error))
    return found


def mentions(text: str, code: Code) -> bool:
    return any(_key(token) == code.key for token in _TOKEN.findall(fold(text)))


def is_about_another(text: str, asked: list[Code]) -> bool:
    """True if `text` names a look-alike of an asked code, and none of that kind that was asked."""
    named = codes_in(text)
    return any(
        any(code.resembles(other) for other in named)
        and not any(mentions(text, each) for each in asked if each.resembles(code))
        for code in asked
    )


def _key(token: str) -> str:
    return re.sub(r"[\W_]", "", token)
