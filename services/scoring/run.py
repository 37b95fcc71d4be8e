"""Run the suite on a desk, and add up the marks, the time and the tokens."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from services.control import controlled_by, current_control, emit
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Event, Progress, Usage
from services.knowledge.service import Knowledge
from services.models.errors import BadReply, ModelError
from services.scoring.cases import Case, Mark
from services.scoring.suite import SUITE
from services.upkeep.warmup import prepare_models


@dataclass(frozen=True)
class Miss:
    request: str
    got: str


@dataclass(frozen=True)
class Score:
    part: str
    right: int
    cases: int
    seconds: float
    model_calls: int
    input_tokens: int
    output_tokens: int
    misses: list[Miss]


def scores(desk: Desk) -> Iterator[Score]:
    """The desk must be on the demo data. Loading and indexing are not timed."""
    get_ready(desk)
    for part, cases in SUITE.items():
        yield _score(desk, part, cases)


def get_ready(desk: Desk) -> None:
    prepare_models(desk)
    desk.models.wait_until_prepared()
    # A wrong key should show now, and not after the indexing.
    desk.models.chat(max_tokens=1).invoke("Hello", quiet_cut_off=True)
    knowledge = desk.service(Knowledge)
    knowledge.sync()
    knowledge.search("printer")
    desk.snapshot.sync()


def _score(desk: Desk, part: str, cases: Sequence[Case]) -> Score:
    events: list[Event] = []
    misses = []
    started = time.monotonic()
    for done, case in enumerate(cases):
        emit(Progress(label=f"Scoring {part}", done=done, total=len(cases)))
        with controlled_by(replace(current_control(), on_event=events.append)):
            mark = _mark(desk, case)
        if not mark.right:
            misses.append(Miss(case.request, mark.got))
    usage = [event for event in events if isinstance(event, Usage)]
    return Score(
        part=part,
        right=len(cases) - len(misses),
        cases=len(cases),
        seconds=round(time.monotonic() - started, 1),
        model_calls=len(usage),
        input_tokens=sum(each.input_tokens for each in usage),
        output_tokens=sum(each.output_tokens for each in usage),
        misses=misses,
    )


def _mark(desk: Desk, case: Case) -> Mark:
    try:
        return case.mark(desk)
    except DeskhandError as error:
        # A refused key or a time-out says nothing of the model, so it ends the run.
        if isinstance(error, ModelError) and not isinstance(error, BadReply):
            raise
        return Mark(False, error.cause)
