"""Reads a message into typed calls, with a model that is too small to call tools unaided.

The examples narrow the tools down to a few, and the model chooses among those. It then writes the
call under that one tool's examples, which it does far better than under all tools'. Each prompt
starts with what never changes, so that the model's cache holds it. A local model writes under a
grammar. One behind a server writes freely, and `checks` holds both to the same limits.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from langchain_core.messages import BaseMessage

from services.control import emit
from services.events import Notice
from services.models.calling import quotes
from services.models.calling.checks import checked_calls
from services.models.calling.decoding import write_calls
from services.models.calling.examples import Embed, ExampleIndex, RankedTool
from services.models.calling.forecast import Forecast
from services.models.calling.syntax import Call, Example, format_calls
from services.models.calling.tools import NONE, Grounding, ToolSpec
from services.models.errors import BadReply
from services.models.few_shot import few_shot_prompt
from services.models.models import Models

MAX_TOKENS = 128
MAX_LIKELY_TOOLS = 4
MODEL_WEIGHT = 0.15
"""What the model's certainty adds to a tool's score. A tool further behind is not likely."""
CLOSE_SCORES = 0.05
MODEL_IS_SURE = 0.95
"""From here the next tool is not offered, however close its score."""
NEAR_EXAMPLES = 3
MAX_NEAR_LENGTH, NEAR_CHARACTERS = 120, 220
"""Near examples are read anew for each message, so they must be few and short. The last is left
out if they pass that many characters in all."""

CHOICE = "Name the tool for each message."
READ_IN_PART = (
    "The message is long, so the model read only its start and its end. What it quotes is whole."
)


@dataclass(frozen=True)
class CallReading:
    calls: list[Call]
    """Empty if the model wrote nothing that could be used."""
    reason: str
    left_out: list[str] = field(default_factory=list)
    """Values that the model wrote, and that trace to nothing."""
    forecasts: Mapping[str, Forecast] = field(default_factory=dict)
    kind: str = ""
    is_guess: bool = False
    """The message is hardly like the tool's examples."""


class CallReader:
    def __init__(
        self,
        models: Models,
        instruction: str,
        tools: Sequence[ToolSpec[Any]],
        embed_examples: Embed,
    ) -> None:
        self._embed_examples = embed_examples
        self._models = models
        self._instruction = instruction
        self.tools = {tool.name: tool for tool in tools}

    def read(self, grounding: Grounding) -> list[CallReading]:
        """One reading, or two if they are about as likely."""
        if not quotes.is_read_whole(grounding.message):
            emit(Notice(text=READ_IN_PART))
        ranked, how = self._ranked(grounding)
        close = [each for each in ranked[:2] if ranked[0].score - each.score < CLOSE_SCORES]
        readings = [self._reading(each, grounding, how) for each in close]
        distinct = {format_calls(each.calls): each for each in reversed(readings) if each.calls}
        return [*distinct.values()][::-1] or readings[:1]

    def read_as(self, kind: str, grounding: Grounding) -> CallReading:
        ranked = self._index.rank(grounding, self._models.embeddings())
        return self._reading(next(it for it in ranked if it.tool == kind), grounding, "")

    def score(self, kind: str, grounding: Grounding) -> float:
        """From the examples alone."""
        ranked = self._index.rank(grounding, self._models.embeddings())
        return next((each.score for each in ranked if each.tool == kind), 0)

    def forecast(self, message: str) -> Mapping[str, Forecast]:
        """By tool, from the examples alone."""
        return self._index.rank(Grounding(message), self._models.embeddings())[0].forecasts

    def prepare(self, names: Sequence[str]) -> list[list[BaseMessage]]:
        """Index the examples, and give the fixed starts of the prompts for these tools."""
        self._index.rank(Grounding(""), self._models.embeddings())
        return [self._choice_prompt([]), *(self._call_prompt(self.tools[it], []) for it in names)]

    @cached_property
    def _index(self) -> ExampleIndex:
        tools = self.tools.values()
        examples = [(tool.name, example) for tool in tools for example in tool.parsed_examples]
        names: dict[str, list[str]] = defaultdict(list)
        for call in (call for _, example in examples for call in example.calls):
            known = self.tools[call.name].parameters if call.name in self.tools else {}
            for name in known.keys() & call.arguments.keys():
                source, value = known[name].source, str(call.arguments[name])
                if source and source.candidates and value not in (NONE, *source.also):
                    names[source.candidates].append(value)
        return ExampleIndex(examples, self._embed_examples, names)

    def _ranked(self, grounding: Grounding) -> tuple[list[RankedTool], str]:
        """The likely tools, the likeliest first, and the model's part in that."""
        ranked = self._index.rank(grounding, self._models.embeddings())[:MAX_LIKELY_TOOLS]
        # The model knows tools by their names, and not the kinds of request for each.
        best = {self.tools[each.tool].call_name: each for each in reversed(ranked)}
        by_name = {each.tool: name for name, each in best.items()}
        near = [each for each in ranked if ranked[0].score - each.score < MODEL_WEIGHT]
        likely = [each for each in near if each.tool in by_name]
        # The model is not shown the situation, so it has no say against a kind that this favours.
        if len(likely) == 1 or grounding.priors.get(likely[0].tool, 0) > 0:
            return likely, ""
        nearest = [
            f"{_asked(each.nearest[0].message)}{by_name[each.tool]}" for each in reversed(likely)
        ]
        prompt = self._choice_prompt([*nearest, _asked(grounding.message)])
        try:
            weights = self._models.weigh(prompt, [by_name[each.tool] for each in likely])
        except BadReply:  # A server that cannot hold its model to the options leaves the order be.
            return likely, ""
        scored = [
            replace(it, score=it.score + MODEL_WEIGHT * weights[by_name[it.tool]]) for it in likely
        ]
        weighed = ", ".join(f"{name} {share:.0%}" for name, share in weights.items())
        scored.sort(key=lambda each: -each.score)
        is_sure = weights[by_name[scored[0].tool]] >= MODEL_IS_SURE
        return scored[: 1 if is_sure else None], f" The model's odds: {weighed}."

    def _reading(self, likely: RankedTool, grounding: Grounding, how: str) -> CallReading:
        tool = self.tools[likely.tool]
        grounding = replace(grounding, forecasts=likely.forecasts)
        said = self._written(tool, likely.nearest, grounding)
        calls, left_out = checked_calls(said, self._callable(tool), grounding)
        if not calls:
            return CallReading([], "The model wrote no call that could be used.", left_out)
        reason = f"The request is like “{likely.nearest[0].message}”.{how}"
        reason += f" It was read as {format_calls(calls)}."
        return CallReading(
            calls, reason, left_out, likely.forecasts, likely.tool, not likely.resembles
        )

    def _callable(self, kind: ToolSpec[Any]) -> dict[str, ToolSpec[Any]]:
        tools = {name: each for name, each in self.tools.items() if not each.kind_of}
        return tools | {kind.call_name: kind}

    def _written(self, tool: ToolSpec[Any], nearest: list[Example], grounding: Grounding) -> str:
        subjects = tool.subjects_among(grounding.subjects)
        if not tool.shown_parameters and (tool.subject == "never" or len(subjects) == 1):
            subject = None if tool.subject == "never" else subjects[0]
            return str(Call(name=tool.name, subject=subject))
        worked = [each for each in nearest if each.calls and len(each.message) <= MAX_NEAR_LENGTH]
        near = [each for each in worked[:NEAR_EXAMPLES] if each not in tool.standing_examples]
        parts = [self._shown(each) for each in reversed(near)]
        if len(parts) == NEAR_EXAMPLES and sum(map(len, parts)) > NEAR_CHARACTERS:
            del parts[0]
        if grounding.earlier:
            before = Example(grounding.earlier, tuple(grounding.earlier_calls))
            listed = f"\nListed: {', '.join(grounding.listed)}" if grounding.listed else ""
            parts.append(f"Just before:\n{self._shown(before)}{listed}")
        prompt = self._call_prompt(tool, [*parts, _asked(grounding.message)])
        model = self._models.chat(MAX_TOKENS)
        if self._models.local:
            compose = partial(
                write_calls, first=tool, tools=self._callable(tool), grounding=grounding
            )
            return model.invoke(prompt, compose=compose, quiet_cut_off=True).text
        lines = model.invoke(prompt, quiet_cut_off=True).text.splitlines()
        return next((line.strip("` ") for line in lines if "(" in line), "")

    def _choice_prompt(self, parts: Sequence[str]) -> list[BaseMessage]:
        tools = [tool for tool in self.tools.values() if not tool.kind_of]
        purposes = [f"{tool.name}: {tool.purpose.split('. ')[0]}" for tool in tools]
        examples = [f"{_asked(tool.parsed_examples[0].message)}{tool.name}" for tool in tools]
        return few_shot_prompt(self._models, "\n".join([CHOICE, *purposes]), [*examples, *parts])

    def _call_prompt(self, tool: ToolSpec[Any], parts: Sequence[str]) -> list[BaseMessage]:
        task = f"{self._instruction}\n{_signature(tool)}: {tool.purpose}"
        return few_shot_prompt(
            self._models, task, [*map(self._shown, tool.standing_examples), *parts]
        )

    def _shown(self, example: Example) -> str:
        return _asked(example.message) + format_calls(map(self._as_written, example.calls))

    def _as_written(self, call: Call) -> Call:
        """As the model is to write it. A tool that is switched off shows no arguments."""
        known = self.tools[call.name].parameters if call.name in self.tools else {}
        asked = {name: NONE for name, each in known.items() if each.is_always_asked}
        arguments = {
            known[name].alias: quotes.abridged(value) if known[name].is_quotation else value
            for name, value in (asked | call.arguments).items()
            if name in known
        }
        return call.model_copy(update={"arguments": arguments})


def _signature(tool: ToolSpec[Any]) -> str:
    names = ", ".join(parameter.alias for parameter in tool.shown_parameters)
    joint = {"always": ", ", "or arguments": " or ", "never": ""}[tool.subject]
    return f"{tool.call_name}({joint.join(filter(None, ['record' if joint else '', names]))})"


def _asked(message: str) -> str:
    return f"Message: {''.join(quotes.pieces_read(message))}\n"
