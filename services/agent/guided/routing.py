"""Picks the tool or playbook for a request, before any argument is written."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from services.agent.guided.likeness import REQUEST_CHARACTERS, Likeness, Match
from services.agent.playbooks.registry import PLAYBOOKS
from services.agent.settings import AgentSettings
from services.agent.task import Route, Task
from services.agent.ticket_text import clipped
from services.agent.tools.base import lines
from services.agent.tools.registry import TOOLS, offered_tools
from services.control import emit
from services.desk import Desk, Installation
from services.events import Notice
from services.models.errors import BadReply

NO_TOOL = "none"
CUE_BONUS = 0.3
MODEL_WEIGHT = 0.3
PLAIN_SCORE = 0.4
SHORTLIST = 3
SEARCHES = ("web_search", "search_knowledge", "similar_incidents", "confluence")

NO_TOOL_EXAMPLES = """
Good morning!
Thank you, that helped
Goodbye, see you tomorrow
Never mind
How are you doing?
Translate "the server is back" into German
Make that shorter
Write a two-line apology for a late reply
Fix the spelling: we recieved you're request
Tell me a joke
Sorry, my mistake
Say it in simpler words
Suggest a friendly way to end a call
Nice work
"""

_THEN = re.compile(r"(?:,| and|, and|\.) then,? ", re.I)
_FOR_EACH = re.compile(r"(?:\b(?:and|then),? )*\bfor (?:each|every)\b(?: of)?", re.I)


def choice_prefix() -> list[BaseMessage]:
    purposes = [f"{name}: {tool.purpose.split('. ')[0]}" for name, tool in TOOLS.items()]
    purposes.append(f"{NO_TOOL}: Small talk, or rewording text.")
    return [SystemMessage("\n".join(["Name the tool for the request.", *purposes]))]


def choose_route(desk: Desk, task: Task) -> Route:
    """If the request holds two different jobs, it is cut down to the first."""
    if task.picked:
        return Route(name="update_record", reason=f"You picked {task.picked}.")
    offered = offered_tools(AgentSettings.read(desk.env))
    # A tool that is switched off can still be picked, so that the user is told so.
    tools = [
        name
        for name, tool in TOOLS.items()
        if tool.fits(task) and (name in offered or tool.public or name in task.request.lower())
    ]
    listing, for_each = split_for_each(task.request)
    if for_each and (search := _choose(desk, for_each, [*tools, NO_TOOL])).name in SEARCHES:
        reason = "The request is for a list of records, and then for a search on each of them."
        if _choose(desk, f"List {listing}", tools).name == "find_records":
            return Route(name="find_records", reason=reason, then=search.name)
    playbooks = [name for name, each in PLAYBOOKS.items() if task.subject or not each.needs_ticket]
    possible = [*tools, *playbooks, NO_TOOL]
    # Words after a colon or a quotation mark are a note's text, whatever they say.
    if second := _THEN.search(re.split(r":\s|[\"\u201c]", task.request)[0]):
        now, later = task.request[: second.start()], task.request[second.end() :]
        first, other = (ranking(desk, part, possible)[0] for part in (now, later))
        if first.label != other.label and min(first.score, other.score) > PLAIN_SCORE:
            emit(Notice(text=f"This model does one job at a time. Ask again for: {later}"))
            task.request = now
    return _choose(desk, task.request, possible)


def split_for_each(request: str) -> tuple[str, str]:
    """Which records are meant, and what to do for each; "" if the request is not of that kind."""
    before, *after = _FOR_EACH.split(request, maxsplit=1)
    if not after:
        return request, ""
    which, comma, action = after[0].partition(",")
    if re.search(r"(?i)\b(?:incidents|tickets|problems|changes|p[1-5]s)\b", before):
        return before, action if comma else which
    return which, action if comma else before


def all_examples() -> dict[str, list[str]]:
    examples = {name: lines(tool.examples) for name, tool in TOOLS.items()}
    examples |= {name: [name, *lines(playbook.examples)] for name, playbook in PLAYBOOKS.items()}
    return examples | {NO_TOOL: lines(NO_TOOL_EXAMPLES)}


def likeness(desk: Desk) -> Likeness:
    return desk.installation.service(_learner)()


def _learner(installation: Installation) -> Callable[[], Likeness]:
    # Embedding the examples takes seconds, which whoever wants another service should not wait.
    return cache(lambda: Likeness(installation.models.embeddings(), all_examples()))


def ranking(desk: Desk, request: str, possible: Collection[str]) -> list[Match]:
    cued = {name for name, tool in TOOLS.items() if tool.cue(request)}
    matches = [
        replace(match, score=match.score + CUE_BONUS * (match.label in cued))
        for match in likeness(desk).rank(request)
        if match.label in possible
    ]
    return sorted(matches, key=lambda match: -match.score)


def _choose(desk: Desk, request: str, possible: Collection[str]) -> Route:
    shortlist = ranking(desk, request, possible)[:SHORTLIST]
    best, how = shortlist[0], ""
    # With a wider lead, nothing that the model said could change the outcome.
    if any(best.score - match.score < MODEL_WEIGHT for match in shortlist[1:]):
        odds = _ask_model(desk, request, shortlist)
        best = max(shortlist, key=lambda match: match.score + MODEL_WEIGHT * odds[match.label])
        weighed = ", ".join(f"{_named(label)} {share:.0%}" for label, share in odds.items())
        how = f" It was a close call, so the model's odds counted too: {weighed}."
    reason = f"The request is like “{best.nearest[0]}”, an example for {_named(best.label)}.{how}"
    return Route(name=None if best.label == NO_TOOL else best.label, reason=reason)


def _ask_model(desk: Desk, request: str, shortlist: list[Match]) -> dict[str, float]:
    prompt = choice_prefix()
    for place in (1, 0):
        for match in reversed(shortlist):
            prompt += [HumanMessage(match.nearest[place]), AIMessage(match.label)]
    prompt.append(HumanMessage(clipped(request, REQUEST_CHARACTERS)))
    labels = [match.label for match in shortlist]
    try:
        return desk.models.weigh(prompt, labels)
    except BadReply:  # A server that cannot hold its model to the options leaves the ranking be.
        return dict.fromkeys(labels, 0.0)


def _named(label: str) -> str:
    if label in PLAYBOOKS:
        return f"the playbook {label}"
    return "a reply with no tool" if label == NO_TOOL else label
