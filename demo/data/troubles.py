"""The kinds of trouble that people report, and the wording that makes each report its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import NamedTuple

from demo.data.values import FOLDER, read_toml

_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


class Fix(NamedTuple):
    finding: str
    action: str
    close_code: str = "Solution provided"


@dataclass(frozen=True)
class Trouble:
    """One entry of a file in `troubles/`. `scope` says how widely it hurts."""

    name: str
    weight: float
    category: str
    group: str
    ci: str
    titles: Sequence[str]
    reports: Sequence[str]
    fixes: Sequence[Fix]
    subcategory: str = ""
    article: str = ""
    question: str = ""
    answers: Sequence[str] = ()
    scope: str = "person"
    restricted: bool = False
    monitored: bool = False


@cache
def troubles() -> dict[str, Trouble]:
    return {
        entry["name"]: Trouble(**{**entry, "fixes": [Fix(*fix) for fix in entry["fixes"]]})
        for path in sorted((FOLDER / "troubles").glob("*.toml"))
        for entry in read_toml(path)["trouble"]
    }


@cache
def _phrases() -> dict[str, dict[str, list[str]]]:
    return read_toml("phrases.toml")


class Wording:
    """Fills the templates of one incident. A slot keeps its value throughout that incident."""

    def __init__(self, random: Random, **slots: str) -> None:
        self._random = random
        self._slots = slots

    def pick(self, templates: Sequence[str], **slots: str) -> str:
        self._slots.update(slots)
        text = self._random.choice(templates)
        replaced = 1
        while replaced:
            text, replaced = _INNERMOST_BRACES.subn(self._fill, text)
        return text.strip()

    def line(self, purpose: str, **slots: str) -> str:
        """One of the shared lines in `phrases.toml`."""
        return self.pick(_phrases()["lines"][purpose], **slots)

    def _fill(self, match: re.Match[str]) -> str:
        inside = match[1]
        if "|" in inside:
            return self._random.choice(inside.split("|"))
        if inside not in self._slots:
            self._slots[inside] = self.pick(_phrases()["slots"][inside])
        return self._slots[inside]
