"""The wait for the first word of an answer on workarena-kb, beside the usual chain.

    python -m evals.ask_first_word DATA

The usual chain puts the three nearest whole articles in the prompt. It runs on the same loaded
model, with the prefix cache on and its instructions already read, and its first token counts as
a word. Questions that Deskhand answers without the model, or declines, count on neither side.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
from langchain_core.messages import HumanMessage, SystemMessage

from evals.ask_answers import USUAL_PROMPT
from evals.ask_sets import SetArticle, desk_with, workarena
from services.control import Control, controlled_by
from services.desk import Desk
from services.events import Text, Turn, Usage
from services.knowledge.events import Declined
from services.knowledge.request.by_examples import warm_prompts
from services.knowledge.service import Knowledge
from services.text.markup import from_html

TARGET = 0.4
NEAREST = 3


def deskhand(desk: Desk, question: str) -> float | None:
    turn, started, waits = Turn(), time.perf_counter(), []
    with controlled_by(Control(turn.events.append)):
        for event in desk.service(Knowledge).ask(question, []):
            turn.events.append(event)
            if isinstance(event, Text):
                waits.append(time.perf_counter() - started)
    return waits[0] if waits and turn.last(Usage) and not turn.last(Declined) else None


class UsualChain:
    def __init__(self, desk: Desk, articles: Sequence[SetArticle]) -> None:
        self._models = desk.models
        self._texts = [from_html(article.html) for article in articles]
        self._vectors = np.array(desk.models.embeddings().embed_documents(self._texts))

    def first_word(self, question: str) -> float:
        started = time.perf_counter()
        scores = self._vectors @ self._models.embeddings().embed_query(question)
        context = "\n\n".join(self._texts[at] for at in np.argsort(-scores)[:NEAREST])
        prompt = [SystemMessage(USUAL_PROMPT), HumanMessage(f"{context}\n\nQuestion: {question}")]
        self._models.chat(max_tokens=1).invoke(prompt, quiet_cut_off=True)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--questions", type=int, default=9, help="how many to count")
    parser.add_argument("--wording", default="4", choices=list("0123456789"))
    args = parser.parse_args()
    articles, questions = workarena(args.data)
    pairs: list[tuple[float, float]] = []
    with tempfile.TemporaryDirectory() as home, desk_with(articles, Path(home)) as (desk, _):
        desk.service(Knowledge).sync()
        desk.models.prepare([*warm_prompts(desk), [SystemMessage(USUAL_PROMPT)]])
        desk.models.wait_until_prepared()
        desk.service(Knowledge).search("warm the reranker")
        usual = UsualChain(desk, articles)
        for question in (each for each in questions if each.id.endswith(f"-{args.wording}")):
            if (wait := deskhand(desk, question.text)) is None:
                print(f"{question.id}: not counted", flush=True)
                continue
            pairs.append((wait, usual.first_word(question.text)))
            print(f"{question.id}: {wait:.1f} s, usual chain {pairs[-1][1]:.1f} s", flush=True)
            if len(pairs) == args.questions:
                break
    if not pairs:
        parser.exit(1, "The model answered none of the questions.\n")
    ours, theirs = (median(waits) for waits in zip(*pairs, strict=True))
    print(
        f"Median of {len(pairs)}: {ours:.1f} s, usual chain {theirs:.1f} s,"
        f" ratio {ours / theirs:.2f} (target {TARGET})"
    )


if __name__ == "__main__":
    main()
