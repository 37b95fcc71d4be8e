"""Fit a prompt into a model's window."""

from collections.abc import Callable, Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from services.models.errors import PromptTooLong

GAP = "\n[... text left out ...]\n"
TOKENS_AROUND_MESSAGE = 8
BYTES_PER_TOKEN = 3
MIN_CUT = 64
DROPPED_NOTICE = "The model did not see the oldest part of this conversation: it is too long."
CUT_NOTICE = "A text was too long for the model, which saw only its start and its end."

Count = Callable[[str], int]


def estimate_tokens(text: str) -> int:
    """A cautious estimate, as a service's own tokenizer is not at hand."""
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN + 1


def size_of(message: BaseMessage, count: Count) -> int:
    calls = str(message.tool_calls) if isinstance(message, AIMessage) and message.tool_calls else ""
    return count(message.text + calls) + TOKENS_AROUND_MESSAGE


def fit(
    messages: Sequence[BaseMessage], budget: int, count: Count
) -> tuple[list[BaseMessage], list[str]]:
    """Return messages of at most `budget` tokens, and what to tell the user about the loss."""
    prompt = _Prompt(messages, budget, count)
    # One huge ticket should not push out a whole conversation, so it is cut first.
    prompt.cut_texts(down_to=budget // 2)
    prompt.drop_old_turns()
    floor = budget // 2
    while prompt.excess > 0 and floor > MIN_CUT:
        floor = max(floor * 2 // 3, MIN_CUT)
        prompt.cut_texts(down_to=floor)
    if prompt.excess > 0:
        raise PromptTooLong
    return prompt.messages, sorted(prompt.notices)


class _Prompt:
    def __init__(self, messages: Sequence[BaseMessage], budget: int, count: Count) -> None:
        self.messages = list(messages)
        self.notices: set[str] = set()
        self._sizes = [size_of(message, count) for message in messages]
        self._budget = budget
        self._count = count

    @property
    def excess(self) -> int:
        return sum(self._sizes) - self._budget

    def cut_texts(self, down_to: int) -> None:
        for index in sorted(range(len(self.messages)), key=lambda at: -self._sizes[at]):
            if self.excess <= 0 or self._sizes[index] <= down_to:
                return
            self._cut(index, max(down_to, self._sizes[index] - self.excess))

    def _cut(self, index: int, tokens: int) -> None:
        text = self.messages[index].text
        keep = len(text)
        while self._sizes[index] > tokens and keep > len(GAP):
            keep = int(keep * 0.95 * tokens / self._sizes[index])
            shorter = text[: keep // 2] + GAP + text[len(text) - keep // 2 :]
            self.messages[index] = self.messages[index].model_copy(update={"content": shorter})
            self._sizes[index] = size_of(self.messages[index], self._count)
            self.notices.add(CUT_NOTICE)

    def drop_old_turns(self) -> None:
        """Drop whole turns, so that no tool result outlives its call."""
        excess = self.excess
        requests = [at for at, m in enumerate(self.messages) if isinstance(m, HumanMessage)]
        dropped: set[int] = set()
        for at, message in enumerate(self.messages[: requests[-1] if requests else 0]):
            if excess <= 0 and isinstance(message, HumanMessage):
                break
            if not isinstance(message, SystemMessage) and (excess > 0 or dropped):
                dropped.add(at)
                excess -= self._sizes[at]
        if dropped:
            self.messages = [m for at, m in enumerate(self.messages) if at not in dropped]
            self._sizes = [size for at, size in enumerate(self._sizes) if at not in dropped]
            self.notices.add(DROPPED_NOTICE)
