"""Reads a message into typed calls, with a model that is too small to call tools unaided.

The prompt starts with all that never changes, so that the model's cache holds it. Then come the
examples nearest to the message. A local model writes under a grammar. One behind a server writes
freely, and `_traced` holds both to the same limits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from services.control import emit
from services.events import Notice
from services.models.calling import quotes
from services.models.calling.decoding import MAX_CALLS, CallWriter
from services.models.calling.examples import ExampleIndex, Likely
from services.models.calling.syntax import Call, Example, format_calls, parse_calls
from services.models.calling.tools import Grounding, Parameter, ToolSpec
from services.models.catalog import Models

MAX_TOKENS = 96
NEAREST_EXAMPLES = 3
LIKELY_TOOLS = 8
CLOSE_RATIO = 0.7
"""A second tool is a close reading if it has this share of the first one's probability."""

READ_IN_PART = (
    "The message is long, so the model read only its start and its end. What it quotes is whole."
)


@dataclass(frozen=True)
class Reading:
    calls: list[Call]
    """Empty if the model wrote nothing that could be used."""
    reason: str
    left_out: list[str] = field(default_factory=list)
    """Values that the model wrote, and that trace to nothing."""


class CallReader:
    def __init__(self, models: Models, instruction: str, tools: Sequence[ToolSpec[Any]]) -> None:
        self._models = models
        self._instruction = instruction
        self._tools = {tool.name: tool for tool in tools}

    def read(self, grounding: Grounding) -> list[Reading]:
        """One reading, or two if the model finds them about as likely."""
        if not quotes.is_read_whole(grounding.message):
            emit(Notice(text=READ_IN_PART))
        ranked = self._index.rank(grounding.message)
        prompt = self._prompt(grounding, ranked)
        if not self._models.local:
            reply = self._models.chat(MAX_TOKENS).invoke(prompt, quiet_cut_off=True)
            lines = [line for line in reply.text.splitlines() if "(" in line]
            return [self._reading("".join(lines[:1]).strip("` "), grounding, ranked, {})]
        likely = [self._tools[each.tool] for each in ranked[:LIKELY_TOOLS]]
        writer = CallWriter(likely, grounding)
        readings = [self._reading(self._compose(prompt, writer), grounding, ranked, writer.odds)]
        (_, best), *others = writer.odds.items()
        for name, odds in others:
            if odds >= CLOSE_RATIO * best:
                said = self._compose(prompt, CallWriter(likely, grounding, first=name))
                readings.append(self._reading(said, grounding, ranked, writer.odds))
        return [reading for reading in readings if reading.calls] or readings[:1]

    def prepare(self) -> list[BaseMessage]:
        """Index the examples, and give the start that every prompt has."""
        self._index.rank("")
        return [self._system]

    @cached_property
    def _index(self) -> ExampleIndex:
        tools = self._tools.values()
        examples = [(tool.name, example) for tool in tools for example in tool.parsed_examples]
        return ExampleIndex(self._models.embeddings(), examples)

    @cached_property
    def _system(self) -> SystemMessage:
        tools = self._tools.values()
        signatures = "\n".join(f"{_signature(tool)}: {tool.purpose}" for tool in tools)
        examples = [self._shown(example) for tool in tools for example in tool.standing_examples]
        return SystemMessage("\n\n".join([self._instruction, signatures, *examples]))

    def _prompt(self, grounding: Grounding, ranked: list[Likely]) -> list[BaseMessage]:
        parts = [self._shown(each) for each in reversed(self._nearest(ranked))]
        if grounding.earlier:
            before = Example(grounding.earlier, tuple(grounding.earlier_calls))
            listed = f"\nListed: {', '.join(grounding.listed)}" if grounding.listed else ""
            parts.append(f"Just before:\n{self._shown(before)}{listed}")
        return [self._system, HumanMessage("\n\n".join([*parts, _asked(grounding.message)]))]

    def _nearest(self, ranked: list[Likely]) -> list[Example]:
        """A tool gets a place for each halving of its score that still beats the next tool's."""
        offers = [
            (likely.score / 2**place, example)
            for likely in ranked[:NEAREST_EXAMPLES]
            for place, example in enumerate(
                each
                for each in likely.nearest
                if each not in self._tools[likely.tool].standing_examples
            )
        ]
        return [example for _, example in sorted(offers, key=lambda it: -it[0])][:NEAREST_EXAMPLES]

    def _shown(self, example: Example) -> str:
        return f"{_asked(example.message)}\n{format_calls(map(self._as_written, example.calls))}"

    def _as_written(self, call: Call) -> Call:
        """As the model is to write it. A tool that is no longer offered shows no arguments."""
        known = self._tools[call.name].parameters if call.name in self._tools else {}
        arguments = {
            known[name].alias: quotes.abridged(value) if known[name].is_quotation else value
            for name, value in call.arguments.items()
            if name in known
        }
        return call.model_copy(update={"arguments": arguments})

    def _compose(self, prompt: list[BaseMessage], writer: CallWriter) -> str:
        model = self._models.chat(MAX_TOKENS)
        return model.invoke(prompt, compose=writer.write, quiet_cut_off=True).text

    def _reading(
        self, said: str, grounding: Grounding, ranked: list[Likely], odds: dict[str, float]
    ) -> Reading:
        try:
            written = [call for call in parse_calls(said) if call.name in self._tools]
        except ValueError:
            written = []
        calls: list[Call] = []
        left_out: list[str] = []
        for call in written[:MAX_CALLS]:
            traced = _traced(call, self._tools[call.name], grounding, left_out)
            if traced and traced not in calls:
                calls.append(traced)
        if not calls:
            return Reading([], "The model wrote no call that could be used.", left_out)
        like = next(each.nearest[0] for each in ranked if each.tool == calls[0].name)
        weighed = ", ".join(f"{name} {share:.0%}" for name, share in odds.items())
        reason = f"The model read it as {format_calls(calls)}, like the example “{like.message}”."
        return Reading(calls, reason + (weighed and f" Its odds: {weighed}."), left_out)


def _signature(tool: ToolSpec[Any]) -> str:
    names = ", ".join(parameter.alias for parameter in tool.shown_parameters)
    joint = {"always": ", ", "or arguments": " or ", "never": ""}[tool.subject]
    return f"{tool.name}({joint.join(filter(None, ['record' if joint else '', names]))})"


def _asked(message: str) -> str:
    return f"Message: {''.join(quotes.pieces_read(message))}"


def _traced(
    call: Call, tool: ToolSpec[Any], grounding: Grounding, left_out: list[str]
) -> Call | None:
    """The call with its quotations in full. Values from nowhere go to `left_out`."""
    if call.subject is not None and call.subject not in (
        *grounding.subjects,
        *grounding.later_subjects,
    ):
        left_out.append(call.subject)
        return None
    arguments = {}
    for name, given in call.arguments.items():
        if parameter := tool.parameter_called(name):
            each = given if isinstance(given, list) else [given]
            found = [(value, _traced_value(value, parameter, grounding)) for value in each]
            left_out += [
                f"{parameter.name.replace('_', ' ')} “{it}”" for it, to in found if to is None
            ]
            if kept := [value for _, value in found if value is not None]:
                arguments[parameter.name] = kept if parameter.is_list else kept[0]
    return call.model_copy(update={"arguments": arguments})


def _traced_value(value: Any, parameter: Parameter, grounding: Grounding) -> Any:
    if parameter.source is None:
        return value
    known = {quotes.as_shown(each).casefold(): each for each in parameter.candidates(grounding)}
    parts = str(value).split(",") if parameter.source.several else [str(value)]
    if all(keys := [known.get(part.strip().casefold(), "") for part in parts]):
        return ",".join(keys)
    if not parameter.source.quote:
        return None
    texts = (grounding.message, grounding.earlier)
    return next(filter(None, (quotes.original(str(value), text) for text in texts)), None)
