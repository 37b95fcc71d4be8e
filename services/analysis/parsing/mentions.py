"""A question as a row of mentions. Rules replace and remove them until none is left over."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from services.analysis.dataset import Dataset
from services.analysis.fields import Field
from services.analysis.plan import Bucket, Plan
from services.servicenow.filters import Filter
from services.text.periods import Period

Choose = Callable[[str, str, Sequence[str]], str]
"""The model's pick, given the question, what is being asked about it, and the options."""

ARTICLES = frozenset({"a", "an", "the"})


class Kind(Enum):
    NOTHING = auto()  # Before the first mention and after the last.
    UNKNOWN = auto()
    FILLER = auto()
    # Things in the data
    SUBJECT = auto()  # "incidents"
    FIELD = auto()
    VALUE = auto()
    EVENT = auto()  # "opened", "assigned": names a time column, a person column or a state.
    TEXT = auto()
    FILTER = auto()
    # Amounts and times
    NUMBER = auto()
    UNIT = auto()
    TIMES = auto()
    COMPARE = auto()  # "more than"
    OR_MORE = auto()
    BETWEEN = auto()
    LIMIT = auto()  # "more than 3 days"
    PERIOD = auto()
    LASTING = auto()  # "how long", "took"
    # Conditions
    NOT = auto()
    EMPTY = auto()
    TRUTH = auto()
    ABOUT = auto()
    AND = auto()
    OR = auto()
    VERSUS = auto()
    # What to compute and show
    COUNT = auto()
    DISTINCT = auto()
    STATISTIC = auto()
    SHARE = auto()
    BACKLOG = auto()
    AS_OF = auto()
    LIST = auto()
    RANK = auto()
    TOP = auto()  # The 5 of "top 5".
    HAVING = auto()
    BY = auto()
    BREAKDOWN = auto()
    TREND = auto()
    WHICH = auto()
    CHART = auto()
    FOLLOW = auto()  # "only", "what about", "those"
    CLEAR = auto()


@dataclass(eq=False)
class Mention:
    """`lead` is the filler before it. `fields` and `values` hold every reading that fits."""

    kind: Kind
    sense: str = ""
    text: str = ""
    lead: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    values: dict[str, list[str]] = field(default_factory=dict)
    number: float = 0
    unit: str = ""
    limits: dict[str, float] = field(default_factory=dict)
    period: Period | None = None
    filter: Filter | None = None
    is_spent: bool = False  # A verb that has said which time is meant needs no other reading.

    def replace(self, **changes: Any) -> "Mention":
        return replace(self, **changes)

    def is_a(self, *kinds: Kind) -> bool:
        return self.kind in kinds

    def follows(self, *words: str) -> bool:
        return bool(set(words).intersection(self.lead))

    @property
    def is_plural(self) -> bool:
        return self.text.lower().endswith(("s", "people")) and not self.text.endswith("us")


NOTHING = Mention(Kind.NOTHING)
JOINERS = (Kind.AND, Kind.OR, Kind.VERSUS)
BUCKET = "the bucket"


@dataclass
class Keys:
    """What the result is split by, and how the question put it."""

    groups: list[str] = field(default_factory=list)
    bucket: Bucket | None = None
    ranked: str = ""  # The field named without "by", as in "top groups", or else `BUCKET`.
    each: bool = False  # "In each group"
    counted: bool = False  # "How many groups have ..."
    is_adverb: bool = False  # "Monthly"


@dataclass
class Question:
    """`previous` is the plan that a follow-up refines. `remarks` disclose each judgement made."""

    text: str
    mentions: list[Mention]
    dataset: Dataset
    choose: Choose
    previous: Plan | None = None
    remarks: list[str] = field(default_factory=list)

    @property
    def filters(self) -> list[Filter]:
        return [mention.filter for mention in self.mentions if mention.filter]

    @property
    def amounts(self) -> list[Mention]:
        return [mention for mention in self.mentions if self.is_amount(mention)]

    def is_split(self, keys: Keys) -> bool:
        return bool(keys.groups or keys.bucket or (self.previous and self.previous.has_keys))

    def each(self, *kinds: Kind) -> Iterator[Mention]:
        """Skips those that are removed on the way."""
        return (m for m in list(self.mentions) if m.kind in kinds and m in self.mentions)

    def first(self, *kinds: Kind) -> Mention | None:
        return next(self.each(*kinds), None)

    def has(self, kind: Kind, *senses: str) -> bool:
        return any(not senses or mention.sense in senses for mention in self.each(kind))

    def place(self, mention: Mention) -> int:
        return self.mentions.index(mention)

    def before(self, mention: Mention, *skipping: Kind) -> Mention:
        earlier = self.mentions[: self.place(mention)] if mention is not NOTHING else []
        return next((m for m in reversed(earlier) if m.kind not in skipping), NOTHING)

    def after(self, mention: Mention, *skipping: Kind) -> Mention:
        later = self.mentions[self.place(mention) + 1 :] if mention is not NOTHING else []
        return next((m for m in later if m.kind not in skipping), NOTHING)

    def remove(self, *mentions: Mention) -> None:
        self.mentions = [mention for mention in self.mentions if mention not in mentions]

    def pass_over(self, mention: Mention) -> None:
        """Treat it as filler."""
        if (following := self.after(mention)) is not NOTHING:
            following.lead = (*mention.lead, mention.text.lower(), *following.lead)
        self.remove(mention)

    def insert_after(self, mention: Mention, new: Mention) -> None:
        self.mentions.insert(self.place(mention) + 1, new)

    def merge(self, parts: Sequence[Mention], into: Mention) -> Mention:
        """Put one mention where the first of `parts` was."""
        parts = sorted(parts, key=self.place)
        words = [parts[0].text, *(word for part in parts[1:] for word in (*part.lead, part.text))]
        merged = into.replace(text=" ".join(words), lead=parts[0].lead)
        self.mentions[self.place(parts[0])] = merged
        self.remove(*parts)
        return merged

    def add_filter(self, parts: Sequence[Mention], condition: Filter) -> Mention:
        return self.merge(parts, Mention(Kind.FILTER, filter=condition))

    def kind_of(self, mention: Mention) -> str:
        """The kind of field that a mention names, if it names one."""
        return self.dataset.field(mention.fields[0]).kind if mention.is_a(Kind.FIELD) else ""

    def is_amount(self, mention: Mention) -> bool:
        """Whether it names a number that can be added up, unlike the hour of the day."""
        return (
            self.kind_of(mention) == "number" and not self.dataset.field(mention.fields[0]).levels
        )

    def role(self, *names: str) -> Field | None:
        return next((self.dataset.roles[n] for n in names if n in self.dataset.roles), None)

    def settle(self, words: str, names: Sequence[str]) -> Field:
        """One of several fields that fit `words`: a real choice, so the model makes it."""
        by_label = {self.dataset.field(name).label: name for name in names}
        if len(by_label) == 1:
            return self.dataset.field(names[0])
        label = self.choose(self.text, f"Which column does “{words}” refer to?", list(by_label))
        others = " or ".join(other for other in by_label if other != label)
        self.remarks.append(f"“{words}” was taken as {label}. It could also be {others}.")
        return self.dataset.field(by_label[label])

    def field_of(self, mention: Mention) -> Field:
        chosen = self.settle(mention.text, mention.fields)
        mention.fields = (chosen.name,)
        return chosen
