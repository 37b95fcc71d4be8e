"""Answers on workarena-kb: right and rightly cited, declined without the article, and how soon.

The baseline is the usual chain: the three nearest whole articles in the prompt.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np
from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel

from evals.ask_sets import Question, SetArticle, desk_with, workarena
from services.desk import Desk
from services.events import Text, Turn
from services.knowledge.events import Declined
from services.knowledge.request.by_examples import warm_prompts
from services.knowledge.service import Knowledge
from services.knowledge.verify.citations import cited_sources, without_citations
from services.text.markup import from_html

USUAL_PROMPT = "Answer the question from the articles. If they do not say, reply: I don't know."
DECLINES = re.compile(
    r"n't know|not know|not (?:mention|provid|specif|stat|say|contain)|no info", re.I
)


class Outcome(BaseModel):
    chain: str
    removed: bool
    id: str
    answer: str
    declined: bool
    right: bool
    first_word_seconds: float


Reply = tuple[str, bool, set[str], float]
"""The answer, whether it declined, the articles that it cites, and the time to its first word."""


def deskhand(desk: Desk, question: str) -> Reply:
    turn, started, first = Turn(), time.perf_counter(), 0.0
    for event in desk.service(Knowledge).ask(question, []):
        turn.events.append(event)
        if isinstance(event, Text) and not first:
            first = time.perf_counter() - started
    cited = {source.number for source in cited_sources(turn).values()}
    return without_citations(turn.text), turn.last(Declined) is not None, cited, first


def usual_chain(desk: Desk, articles: Sequence[SetArticle]) -> Callable[[Desk, str], Reply]:
    texts = [from_html(article.html) for article in articles]
    vectors = np.array(desk.models.embeddings().embed_documents(texts))

    def usual(desk: Desk, question: str) -> Reply:
        started, first, answer = time.perf_counter(), 0.0, ""
        nearest = np.argsort(-(vectors @ desk.models.embeddings().embed_query(question)))[:3]
        context = "\n\n".join(texts[at] for at in nearest)
        prompt = [SystemMessage(USUAL_PROMPT), HumanMessage(f"{context}\n\nQuestion: {question}")]
        for chunk in desk.models.chat(48).stream(prompt):
            first = first or time.perf_counter() - started
            answer += chunk.text
        # It cites no sentence, so it gets the credit if any of its three articles is the one.
        return answer, bool(DECLINES.search(answer)), {articles[at].number for at in nearest}, first

    return usual


def states(answer: str, accepted: Sequence[str]) -> bool:
    def words(text: str) -> str:
        return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "

    return any(words(each) in words(answer) for each in accepted if words(each).strip())


def outcomes(
    articles: list[SetArticle],
    questions: list[Question],
    every: int,
    removed: bool,
    done: set[tuple[str, bool, str]],
) -> Iterator[Outcome]:
    with tempfile.TemporaryDirectory() as home, desk_with(articles, Path(home)) as (desk, _):
        desk.service(Knowledge).sync()
        desk.models.prepare(warm_prompts(desk))
        desk.models.wait_until_prepared()
        desk.service(Knowledge).search("warm the reranker")
        chains = [deskhand, usual_chain(desk, articles)] if every else [deskhand]
        for at, question in enumerate(questions):
            for chain in chains if every and at % every == 0 else chains[:1]:
                if (chain.__name__, removed, question.id) in done:
                    continue
                answer, declined, cited, seconds = chain(desk, question.text)
                # The articles repeat each other's facts, so another may hold a removed one's.
                is_cited = removed or bool(cited & question.relevant)
                right = (
                    not declined
                    and is_cited
                    and states(answer, question.answers[:1] if removed else question.answers)
                )
                yield Outcome(
                    chain=chain.__name__,
                    removed=removed,
                    id=question.id,
                    answer=answer,
                    declined=declined,
                    right=right,
                    first_word_seconds=seconds,
                )


def report(results: list[Outcome]) -> None:
    compared = {each.id for each in results if each.chain == "usual"}
    ours = [each for each in results if each.chain == "deskhand"]
    groups = {
        "deskhand": ours,
        "deskhand, baseline's subset": [each for each in ours if each.id in compared],
        "usual chain": [each for each in results if each.chain == "usual"],
    }
    for name, group in groups.items():
        kept = [each for each in group if not each.removed]
        removed = [each for each in group if each.removed]
        if waits := [each.first_word_seconds for each in kept if not each.declined]:
            print(
                f"{name:28} right and cited {sum(each.right for each in kept)} of {len(kept)};"
                f" declined {sum(each.declined for each in removed)} of {len(removed)},"
                f" and {sum(each.right for each in removed)} answered rightly from another article;"
                f" median first word {median(waits):.1f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wording", default="4", choices=list("0123456789"))
    parser.add_argument("--baseline-every", type=int, default=10, metavar="N", help="0 for none")
    parser.add_argument("--results", type=Path, help="append each outcome here, and resume from it")
    args = parser.parse_args()
    articles, questions = workarena(args.data)
    questions = [each for each in questions if each.id.endswith(f"-{args.wording}")]
    asked_about = {number for each in questions for number in each.relevant}
    saved = args.results.read_text("utf-8") if args.results and args.results.exists() else ""
    results = [Outcome.model_validate_json(line) for line in saved.splitlines()]
    done = {(each.chain, each.removed, each.id) for each in results}
    for removed in (False, True):
        present = [each for each in articles if not (removed and each.number in asked_about)]
        for outcome in outcomes(present, questions, args.baseline_every, removed, done):
            results.append(outcome)
            if args.results:
                with args.results.open("a", encoding="utf-8") as file:
                    print(outcome.model_dump_json(), file=file)
    report(results)


if __name__ == "__main__":
    main()
