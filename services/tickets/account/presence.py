"""Whether a ticket has a fix or a cause at all, and whether that is confirmed.

The classifier is poor at telling, so in doubt a small model reads the whole story.
"""

from collections.abc import Callable

from services.tickets.account.candidates import LIKELY, SURE, Candidates
from services.tickets.account.model import Topic
from services.tickets.account.story import Story

MIN_JOINT_SCORE = 0.85
"""The sum of the model's probability and the classifier's score."""
PLAIN_SCORE = 0.7
MAY_BE_FIXED, SEEMS_FIXED, MAY_BE_EXPLAINED = 0.25, 0.5, 0.33
IS_FIXED = "Does it work again at the end, because something was done about it? Answer Yes or No."
STANDING = (
    "How does it stand after the last line? Answer with one word: Fixed, Workaround or Broken."
)
HAS_CAUSE = "Does a line name a cause of the fault, found or suspected? Answer Yes or No."
IS_EXPLAINED = "Did they find out why it happened? Answer Yes or No."


class Presence:
    def __init__(
        self, found: Candidates, story: Story, story_of: Callable[[list[int]], Story]
    ) -> None:
        self._found = found
        self._story = story
        self._story_of = story_of

    def of_fix(self, shown: list[int]) -> bool:
        """`shown` are the passages that are likeliest to hold it."""
        found = self._found
        if self.is_sure("fix") or found.of_kind("resolution"):
            return True
        if self.is_buried("fix"):
            if not shown or found.persists_at_last():
                return False
            threshold = min(0.5, MIN_JOINT_SCORE - self._fix_score)
            return self._story_of(shown).probability(IS_FIXED) >= threshold
        against = map(found.top_score, ("workaround", "next_step", "suspicion"))
        is_settled = max(against) < LIKELY and not found.persists_at_last()
        if not (shown or (is_settled and found.of_kind("note")[1:])):
            return False
        standing = self._story.probability(STANDING, ("Fixed", "Workaround", "Broken"))
        if is_settled and standing > SEEMS_FIXED:
            return True
        score = self._fix_score * (1 - found.last_setback())
        may_be_fixed = standing > MAY_BE_FIXED or score >= PLAIN_SCORE
        # Much chasing after a fix makes a story sound unfinished, so the fix is also read alone.
        ways = (self._story, self._story_of(shown))[: 1 + (score >= LIKELY)]
        joint = (score + each.probability(IS_FIXED) for each in ways)
        return bool(shown) and may_be_fixed and any(it >= MIN_JOINT_SCORE for it in joint)

    def of_cause(self, shown: list[int], is_fixed: bool) -> bool:
        score = self._found.top_score("any_cause")
        if score >= LIKELY:
            return True
        if self.is_buried("cause"):
            return bool(shown) and self._story_of(shown).probability(HAS_CAUSE) >= 0.5
        if is_fixed and not self._found.of_kind("resolution"):
            return self._story.probability(IS_EXPLAINED) >= MAY_BE_EXPLAINED
        return bool(shown) and score + self._story.probability(HAS_CAUSE) >= MIN_JOINT_SCORE

    def is_sure(self, topic: Topic) -> bool:
        is_undone = topic == "fix" and self._found.persists_at_last()
        return self._found.top_score(role_of(topic)) >= SURE and not is_undone

    def is_buried(self, topic: Topic) -> bool:
        """In a long journal a faint score says nothing, as some line of many always has one."""
        found = self._found
        is_faint = found.is_long and not found.of_kind("resolution") and topic in ("cause", "fix")
        return is_faint and found.top_score(role_of(topic)) < SURE

    def is_confirmed(self, topic: Topic) -> bool:
        """A suspicion is borne out by a fix."""
        found = self._found
        if topic not in ("cause", "fix") or found.of_kind("resolution"):
            return True
        # Only a plain sign of doubt counts: good news comes in too many forms to be required.
        if topic == "fix":
            return not found.persists_at_last()
        score = found.top_score
        is_mended = self.is_sure("fix") or self._fix_score >= LIKELY > score("workaround")
        return is_mended or score("suspicion") <= max(score("cause"), LIKELY)

    @property
    def _fix_score(self) -> float:
        """If it works, and by no workaround, something has fixed it."""
        score = self._found.top_score
        return max(score("fix"), score("works") - score("workaround"))


def role_of(topic: Topic) -> str:
    return "any_cause" if topic == "cause" else topic
