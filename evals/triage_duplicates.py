"""How often a report's earlier duplicate is among the five similar incidents."""

from collections.abc import Callable, Sequence

import numpy as np

from evals.triage_sets import Ticket, arguments, desk_that_learnt, read_tickets
from services.desk import Desk
from services.search.embeddings import digests_of
from services.search.keywords import KeywordIndex, Rows
from services.tickets.triage.history import plain_text
from services.tickets.triage.learner import Learner
from services.tickets.triage.service import Triage

TOP = 5
TARGET = 53
RANK_FUSION_OFFSET = 60

Search = Callable[[str], list[str]]


def main() -> None:
    args = arguments(__doc__)
    tickets = read_tickets(args.data / "hadoop-duplicates")
    cases = [each for each in tickets if each.earlier_duplicates]
    indexed = [each for each in tickets if not each.earlier_duplicates]
    with desk_that_learnt(indexed, args.home) as desk:
        triage = desk.service(Triage)
        searches = baselines(desk, indexed)
        searches["Deskhand"] = lambda text: [each.number for each in triage.similar(text, TOP)]
        for name, search in searches.items():
            found = sum(bool(wanted(case) & {*search(case.text)}) for case in cases)
            print(f"{name}: {found} of {len(cases)} in the top {TOP}")
        print(f"Target: {TARGET}")
        warned = [
            each.number in wanted(case)
            for case in cases
            for each in triage.similar(case.text, TOP)
            if each.likely_duplicate
        ]
        print(f"Marked as likely duplicates: {len(warned)}, of which labelled so: {sum(warned)}")


def wanted(case: Ticket) -> set[str]:
    return {f"INC{each}" for each in case.earlier_duplicates}


def baselines(desk: Desk, indexed: Sequence[Ticket]) -> dict[str, Search]:
    """On the same keyword index and the same vectors as the product."""
    keywords = KeywordIndex.of(each.text for each in indexed)
    embeddings = desk.installation.service(Learner).embeddings
    matrix = embeddings.index.get(digests_of(plain_text(each.text) for each in indexed))

    def by_words(text: str) -> Rows:
        return np.argsort(-keywords.bm25(text))

    def by_vectors(text: str) -> Rows:
        return np.argsort(-matrix @ embeddings.vector_of(plain_text(text))[0])

    def by_both(text: str) -> Rows:
        ranks = (np.argsort(order(text)) for order in (by_words, by_vectors))
        return np.argsort(-sum(1 / (RANK_FUSION_OFFSET + 1 + each) for each in ranks))

    def top(order: Callable[[str], Rows]) -> Search:
        return lambda text: [indexed[row].number for row in order(text)[:TOP]]

    return {"BM25": top(by_words), "Vectors": top(by_vectors), "Rank fusion": top(by_both)}


if __name__ == "__main__":
    main()
