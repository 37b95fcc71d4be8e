"""nDCG@10 of `deskhand search` on mtrag-cloud, beside two simpler searches of the same passages."""

import argparse
import math
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import numpy as np

from evals.ask_sets import Question, desk_with, mtrag
from services.desk import Desk
from services.knowledge.events import Understood
from services.knowledge.request.model import Earlier
from services.knowledge.request.understanding import read_request
from services.knowledge.service import Knowledge
from services.search.keywords import KeywordIndex
from services.text.tokens import without_link_targets

RANK_FUSION_DAMPING = 60


def ndcg_at_10(ranked: Iterable[str], relevant: frozenset[str]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    found = zip(gains, dict.fromkeys(ranked), strict=False)
    return sum(gain for gain, number in found if number in relevant) / sum(gains[: len(relevant)])


class Baselines:
    def __init__(self, desk: Desk) -> None:
        self._models = desk.models
        rows = desk.service(Knowledge).syncer().index.rows
        passages = dict(rows.passages(rows.passage_ids()))
        self._numbers = [passage.number for passage in passages.values()]
        self._texts = [without_link_targets(passage.wording) for passage in passages.values()]
        self._keywords = KeywordIndex.of(self._texts)
        vectors = rows.vectors(desk.models.search_embeddings_id, list(passages))
        self._vectors = np.stack([np.frombuffer(vectors[each], "<f4") for each in passages])

    def vectors_alone(self, query: str) -> list[str]:
        return [self._numbers[row] for row in self._nearest(query)]

    def plain_rerank(self, query: str) -> list[str]:
        fused: dict[int, float] = defaultdict(float)
        for ranking in (self._nearest(query), list(self._keywords.search(query, 100))):
            for rank, row in enumerate(ranking, 1):
                fused[row] += 1 / (RANK_FUSION_DAMPING + rank)
        best = sorted(fused, key=fused.__getitem__, reverse=True)[:20]
        scores = self._models.rerank(query, [self._texts[row] for row in best])
        return [self._numbers[row] for _, row in sorted(zip(scores, best, strict=True))[::-1]]

    def _nearest(self, query: str) -> list[int]:
        scores = self._vectors @ np.array(self._models.search_embeddings().embed_query(query), "f4")
        return [int(row) for row in np.argsort(-scores)[:100]]


def rewritten(desk: Desk, question: Question) -> str:
    earlier = None
    if question.history:
        asked, answer = question.history[-2:]
        earlier = Earlier(Understood(questions=[asked]), answer, [])
    retriever = desk.service(Knowledge).retriever()
    return " ".join(read_request(desk, question.as_typed, earlier, retriever).questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="mtrag", choices=["mtrag", "mtrag-un"])
    parser.add_argument("--home", type=Path, help="keep the vectors here for the next run")
    parser.add_argument("--last-turn", action="store_true", help="also as typed, with the model")
    args = parser.parse_args()
    articles, questions = mtrag(args.data, args.set)
    with (
        tempfile.TemporaryDirectory() as folder,
        desk_with(articles, args.home or Path(folder)) as (desk, _),
    ):
        knowledge = desk.service(Knowledge)
        print(f"{len(articles):,} articles, {len(questions)} questions; {knowledge.sync()}")
        baselines = Baselines(desk)

        def deskhand(query: str) -> list[str]:
            return [source.number for source in knowledge.search(query, 10)]

        for search in (deskhand, baselines.vectors_alone, baselines.plain_rerank):
            score = mean(ndcg_at_10(search(each.text), each.relevant) for each in questions)
            print(f"{search.__name__.replace('_', ' '):14} nDCG@10 {score:.3f}", flush=True)
        if args.last_turn:
            scores = [
                ndcg_at_10(deskhand(rewritten(desk, each)), each.relevant) for each in questions
            ]
            print(f"last turn, rewritten by {desk.models.label}: nDCG@10 {mean(scores):.3f}")


if __name__ == "__main__":
    main()
