"""What the classifiers see of a question. Names, periods and amounts count only by their kind."""

import re
from collections.abc import Callable, Collection
from functools import cached_property, lru_cache
from itertools import pairwise

from services.analysis.parsing.grounding import Grounded
from services.analysis.parsing.mentions import Mention
from services.text.periods import Calendar, Recent

PREFIX, RUN, NEAR = 4, 5, 4
PAIR, FAINT, ASIDE = 0.5, 0.3, 0.6
"""What such features weigh, beside a word's 1."""
NEW_WORD = "#"
"""Stands for any word that no example has."""
COARSE = {"priority": "priority", "state": "state", "contact_type": "channel"}
COARSE |= {"assignment_group": "team", "hold_reason": "state", "cat_item": "item"}


class Features:
    """`frequency` says how often a word is a plain word in the examples. `respell` mends slips."""

    def __init__(
        self, question: Grounded, frequency: Callable[[str], int], respell: Callable[[str], str]
    ) -> None:
        self._question, self._frequency = question, frequency
        self._words = [respell(m.words[0]) if m.kind == "word" else "" for m in question.mentions]
        pairs = list(zip(self._words, question.mentions, strict=True))
        self._coarse = [word or self._kind_of(mention) for word, mention in pairs]
        self._fine = [word or self._said(mention) for word, mention in pairs]
        self._bag = {
            f"any {word}" for each in (*self._coarse, *self._fine) for word in each.split()
        }

    def of_question(self) -> dict[str, float]:
        rare = sum(self._frequency(word) == 0 for word in self._words if word)
        periods, noun = (
            len(self._question.of_kind("period")),
            self._question.vocabulary.dataset.noun,
        )
        shape = (
            f"{min(len(self._words), 12) // 2} long",
            f"{min(rare, 2)} rare",
            f"{min(periods, 2)} periods",
            f"{noun} table",
        )
        found = dict.fromkeys(shape, PAIR)
        for stream in (self._coarse, " ".join(self._fine).split()):
            found |= dict.fromkeys(map(" ".join, pairwise(["^", *stream, "$"])), PAIR)
            found |= {f"{a} _ {b}": FAINT for a, b in zip(["^", *stream], stream[1:], strict=False)}
            found |= {f"late {word}": FAINT for word in stream[-3:]}
            for word in stream:
                found |= _spelling(word)
        for word in sorted(self._only_in_asides()):
            found |= {name: weight * ASIDE for name, weight in _spelling(word).items()}
            found[f"aside {word}"] = PAIR
        return found

    @cached_property
    def _asides(self) -> set[int]:
        """The places in sentences that name nothing, where another sentence does."""
        sentences: list[list[int]] = [[]]
        for at, word in enumerate(self._words):
            sentences[-1].append(at)
            sentences += [[]] * (word in (".", "?"))
        bare = [each for each in sentences if all(self._words[at] for at in each)]
        return {at for each in bare for at in each} if len(bare) < len(sentences) else set()

    def _only_in_asides(self) -> set[str]:
        others = {word for at, word in enumerate(self._words) if at not in self._asides}
        return {self._words[at] for at in self._asides} - others

    def of_mention(self, at: int) -> dict[str, float]:
        mention = self._question.mentions[at]
        found = {} if mention.kind == "word" else dict.fromkeys(self._bag, FAINT)
        for stream in (self._coarse, self._fine):
            padded = ["^", "^", *stream, "$", "$"]
            far_left, left, _, right, far_right = padded[at : at + 5]
            found |= {f"{left} _": 1, f"_ {right}": 1}
            around = [f"{left} _ {right}", f"{far_left} {left} _", f"_ {right} {far_right}"]
            around += [
                f"{far_left} . _",
                f"_ . {far_right}",
                f"{left[:PREFIX]}* _",
                f"_ {right[:PREFIX]}*",
            ]
            around += [f"left {word}" for word in stream[max(at - NEAR, 0) : at]]
            around += [f"right {word}" for word in stream[at + 1 : at + 1 + NEAR]]
            found |= dict.fromkeys(around, PAIR)
        if mention.kind != "word":
            alike = [
                n for n, each in enumerate(self._question.mentions) if each.kind == mention.kind
            ]
            found[f"{min(alike.index(at), 2)} of {min(len(alike), 3)}"] = 1
        return found | dict.fromkeys(self._own(at, mention), 1)

    @cached_property
    def words(self) -> set[str]:
        """Without the kinds that stand for its mentions."""
        return {
            word for each in self._fine for word in each.split() if word.isalpha() or word == "%"
        }

    def word_at(self, at: int) -> str:
        return self._words[at]

    def _own(self, at: int, mention: Mention) -> set[str]:
        later = {".", "?"} & set(self._words[:at])
        found = {f"kind {mention.kind}", f"aside {at in self._asides}", f"after {sorted(later)}"}
        if mention.words != (NEW_WORD,):
            found |= {f"is {self._coarse[at]}", f"said {self._fine[at]}"}
        typed = self._question.typed(mention)
        shape = "AA" if typed.isupper() else "Aa" if typed[:1].isupper() and at else "aa"
        # Which value it is must not count: the examples happen to exclude P5 and to ask for P1.
        is_value = (mention.name.values and not self._is_everyday(mention)) or mention.words == (
            NEW_WORD,
        )
        found |= {shape, *(f"has {word}" for word in mention.words if not is_value)}
        if word := self._words[at]:
            rarity = [self._rarity(each) for each in ["", *self._words, ""][at : at + 3]]
            found |= {f"rarity {rarity[1]}", f"rarities {rarity}", f"{shape} {rarity[1]}"}
            if word != NEW_WORD:
                found |= {f"{word[:PREFIX]}*", f"*{word[-3:]}", f"*{word[-2:]}"}
            found |= {f"rare {each}" for each in self._around(at) if not rarity[1]}
        for column in mention.name.values:
            how = "exact" if column in mention.name.exact else "partial"
            found |= {f"{how} {self._role(column)}", f"{how} {self._is_everyday(mention)} {shape}"}
        found.update(f"names {self._role(column)}" for column in mention.name.columns)
        if match := mention.period:
            period = match.period
            found |= {f"relation {match.relation}", f"period {period.kind}"}
            if mention.ends:
                found |= {"ends", *(f"ends {word}" for word in self.words)}
            found |= {f"{period.ago} ago"} if isinstance(period, Calendar) else set()
            found |= {f"unit {period.unit}"} if isinstance(period, Calendar | Recent) else set()
        if amount := mention.amount:
            found |= {f"unit {amount.unit}", f"size {len(str(int(amount.number)))}"}
            found |= {"range"} if amount.high else {"plus"} if "+" in typed else set()
        return found

    def _around(self, at: int) -> Collection[str]:
        padded = ["^", *self._coarse, "$"]
        return f"{padded[at]} _", f"_ {padded[at + 2]}"

    def _rarity(self, word: str) -> int:
        frequency = self._frequency(word) if word else 99
        return (frequency > 0) + (frequency > 3)

    def _role(self, column: str) -> str:
        return self._question.vocabulary.role_of.get(column, column)

    def _is_everyday(self, mention: Mention) -> bool:
        if mention.name.exact and mention.start and self._question.typed(mention)[0].isupper():
            return False  # A whole value with its capital is meant as that value.
        return all(word.isalpha() and self._frequency(word) > 1 for word in mention.words)

    def _kind_of(self, mention: Mention) -> str:
        name, vocabulary = mention.name, self._question.vocabulary
        if mention.amount:
            unit = mention.amount.unit
            return (
                f"<{unit or 'number'}>" if unit in ("", "%", "times", "th", "clock") else "<length>"
            )
        if name.columns:
            return f"<{vocabulary.dataset.field(name.columns[0]).kind}-column>"
        if any(column in vocabulary.people for column in name.values):
            return "<person>"
        return "<value>" if name.values else f"<{mention.kind}>"

    def _said(self, mention: Mention) -> str:
        """Finer than its kind. Everyday words stay, as they may not be a name at all."""
        name = mention.name
        if match := mention.period:
            is_ahead = re.search("next|coming|tomorrow", " ".join(mention.words))
            is_today = match.period == Calendar(unit="day")
            return f"<{'ahead' if is_ahead else 'today' if is_today else match.relation}>"
        if mention.kind != "quote" and self._is_everyday(mention):
            return " ".join(mention.words)
        if name.columns and (role := self._question.vocabulary.role_of.get(name.columns[0])):
            return f"<{role}-column>"
        roles = {self._role(column) for column in name.exact or name.values}
        kind = next((kind for role, kind in COARSE.items() if role in roles), "")
        return (f"<{kind}>" if kind else self._kind_of(mention)) + " <list>" * mention.is_list


@lru_cache(maxsize=10_000)
def _spelling(word: str) -> dict[str, float]:
    """Its start and its runs of letters bridge endings, slips and German compounds."""
    if not word.isalpha() or len(word) < PREFIX:
        return {word: 1}
    runs = {f"*{word[at : at + RUN]}*": FAINT for at in range(len(word) - RUN + 1)}
    return runs | {word: 1, f"{word[:PREFIX]}*": 1}
