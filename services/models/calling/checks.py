"""Keeps of a small model's calls only what traces to the message or to its candidates."""

import re
from collections.abc import Mapping
from typing import Any

from services.models.calling import quotes
from services.models.calling.forecast import LIKELY, Forecast
from services.models.calling.syntax import MAX_CALLS, Call, parse_calls
from services.models.calling.tools import NONE, Grounding, Parameter, ToolSpec
from services.text.tokens import words

MAX_UNUSED_WORDS = 8
CLEAR_LEAD = 0.2
MIN_MENTION_SCORE = 0.07


def checked_calls(
    said: str, tools: Mapping[str, ToolSpec[Any]], grounding: Grounding
) -> tuple[list[Call], list[str]]:
    """The calls, each once and with its quotations in full, and the values that were left out."""
    try:
        written = [call for call in parse_calls(said) if call.name in tools]
    except ValueError:
        return [], []
    calls: list[Call] = []
    left_out: list[str] = []
    for call in written[:MAX_CALLS]:
        traced = _traced(call, tools[call.name], grounding, left_out)
        if traced and traced not in calls:
            calls.append(traced)
    return calls, left_out


def _traced(
    call: Call, tool: ToolSpec[Any], grounding: Grounding, left_out: list[str]
) -> Call | None:
    if call.subject not in (None, *grounding.subjects, *grounding.later_subjects):
        left_out.append(str(call.subject))
        return None
    arguments = {}
    for name, given in call.arguments.items():
        if (parameter := tool.parameter_called(name)) and not (parameter.asked and given == NONE):
            parameter, given = _fitting(parameter, given, tool, grounding)
            parameter, given = _likelier(parameter, given, tool, grounding, call)
            each = given if isinstance(given, list) else [given]
            found = [(value, _traced_value(value, parameter, grounding)) for value in each]
            label = parameter.name.replace("_", " ")
            left_out += [f"{label} “{value}”" for value, traced in found if traced is None]
            if kept := [traced for _, traced in found if traced is not None]:
                arguments[parameter.name] = kept if parameter.is_list else kept[0]
    arguments = {
        name: value
        for name, value in arguments.items()
        if tool.parameters[name].is_called_for(arguments, grounding)
        and not _is_mere_mention(tool.parameters[name], arguments, tool, grounding)
        and not _is_echo(tool.parameters[name], arguments, tool)
    }
    unused = set(words(grounding.message)) - set(words(" ".join(map(str, arguments.values()))))
    if arguments and len(unused) > MAX_UNUSED_WORDS:
        takers = [it for it in tool.parameters.values() if it.source and it.source.takes_the_rest]
        arguments = {each.name: grounding.message for each in takers} | arguments
    return call.model_copy(update={"arguments": arguments})


def _is_mere_mention(
    parameter: Parameter, arguments: Mapping[str, Any], tool: ToolSpec[Any], grounding: Grounding
) -> bool:
    """A model likes to give every name or phrase in a message a field, whatever is said of it."""
    forecast = grounding.forecasts.get(tool.call_name, Forecast())
    is_open = bool(parameter.source and parameter.source.quote) and not (
        parameter.required or parameter.asked
    )
    is_named = set(words(parameter.name)) <= set(words(grounding.message))
    if not is_open or is_named or not forecast.is_doubtful(parameter.name):
        return False
    others = [tool.parameters[name] for name in arguments if name != parameter.name]
    is_second_text = parameter.is_quotation and any(
        it.is_quotation and not forecast.is_doubtful(it.name) for it in others
    )
    is_faint = bool(others) and forecast.scores[parameter.name] < MIN_MENTION_SCORE
    return is_faint or (is_second_text and tool.subject == "always")


def _is_echo(parameter: Parameter, arguments: Mapping[str, Any], tool: ToolSpec[Any]) -> bool:
    """A model that has lost its way quotes the same words again, for one argument after another."""
    source = parameter.source
    if not (source and parameter.is_quotation) or parameter.required or source.takes_the_rest:
        return False
    earlier = list(arguments)[: list(arguments).index(parameter.name)]
    return any(
        tool.parameters[name].is_quotation
        and str(arguments[parameter.name]) in str(arguments[name])
        for name in earlier
    )


def _fitting(
    chosen: Parameter, value: Any, tool: ToolSpec[Any], grounding: Grounding
) -> tuple[Parameter, Any]:
    """The model cannot know that a name is a group's and not a person's. The look-up does."""
    named = [each for each in tool.shown_parameters if each.is_name]
    if chosen not in named:
        # Words to search for that are a group's whole name mean that group.
        is_search = chosen.name == "text" and len(words(str(value))) > 1
        whole = [it for it in named if is_search and _candidate(str(value), it, grounding)]
        return next(
            (it for it in whole if it.source and it.source.candidates == "group"), chosen
        ), value
    said = set(words(str(value)))
    fits = [
        (parameter, name)
        for parameter in (chosen, *named)
        for name in parameter.candidates(grounding)
        if set(words(name)) <= said
    ]
    parameter, name = max(fits, key=lambda it: len(words(it[1])), default=(chosen, value))
    return parameter, value if parameter == chosen else name


def _likelier(
    chosen: Parameter, value: Any, tool: ToolSpec[Any], grounding: Grounding, call: Call
) -> tuple[Parameter, Any]:
    """A name can fit several arguments: Hardware is a group and a category, and a person may be
    the caller or the assignee. It goes to another if the examples plainly favour that."""
    scores = grounding.forecasts.get(tool.call_name, Forecast()).scores
    written = {
        it.name: each for k, each in call.arguments.items() if (it := tool.parameter_called(k))
    }
    best, threshold = (chosen, value), scores.get(chosen.name, 1) + CLEAR_LEAD
    is_choice = bool(chosen.source and chosen.source.candidates not in (None, "person"))
    is_stray = is_choice and not any(
        _candidate(it, chosen, grounding) for it in str(value).split(",")
    )
    if is_stray and scores.get(chosen.name, 1) < LIKELY:
        threshold = -1
    for other in tool.shown_parameters:
        same = [it for it in other.candidates(grounding) if words(it) == words(str(value))]
        same += [value] * (is_stray and other.is_quotation and tool.subject != "always")
        is_free = words(str(written.get(other.name, value))) == words(str(value))
        if same and is_free and scores.get(other.name, 0) > threshold:
            best, threshold = (other, same[0]), scores[other.name]
    return best


def _traced_value(value: Any, parameter: Parameter, grounding: Grounding) -> Any:
    if parameter.source is None:
        return value
    parts = str(value).split(",") if parameter.source.several else [str(value)]
    if all(known := [_candidate(part, parameter, grounding) for part in parts]):
        return ",".join(known)
    if not parameter.source.quote:
        return None
    texts = (grounding.message, grounding.earlier)
    return next(filter(None, (quotes.original(str(value), text) for text in texts)), None)


def _candidate(value: str, parameter: Parameter, grounding: Grounding) -> str:
    known = {quotes.as_shown(each).casefold(): each for each in parameter.candidates(grounding)}
    said = value.strip().casefold()
    return known.get(said) or known.get(re.sub(r"['’]?s$", "", said), "")  # A possessive.
