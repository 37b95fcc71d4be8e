"""Search at 100,000 passages beside a flat FAISS search, and a sync that finds nothing new.

The texts are those of mtrag-cloud, repeated. The 100,000 vectors are random, which costs a flat
index the same as real ones. Embedding the query is left out of both sides.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import faiss
import numpy as np

from evals.ask_sets import desk_with, mtrag, workarena
from services.batches import batched
from services.knowledge.reading.chunking import chunk
from services.knowledge.retrieve.passages import PassageIndex
from services.knowledge.retrieve.retriever import DEPTHS, RERANKED
from services.knowledge.service import Knowledge
from services.search.vectors import unit_vectors
from services.store.database import Database
from services.store.passages import Collection, IndexedArticle, Passage
from services.text.markup import from_html

DIMENSIONS = 384


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def fill(data: Path, home: Path, count: int) -> list[str]:
    """Writes the rows, and gives the queries."""
    articles, questions = mtrag(data, "mtrag")
    texts = (part.text for article in articles for part in chunk(from_html(article.html)))
    passages = [
        Passage(f"KB{at // 5:07}", f"Article {at // 5}", at % 5, "", text)
        for at, text in enumerate(islice(cycle(texts), count))
    ]
    database, random = Database(home), np.random.default_rng(0)
    rows = Collection(database, "benchmark")
    for batch in batched(passages, 5000):
        rows.replace([(IndexedArticle(five[0].number, "", ""), five) for five in batched(batch, 5)])
        vectors = random.standard_normal((len(batch), DIMENSIONS), dtype=np.float32)
        faiss.normalize_L2(vectors)
        rows.add_vectors(
            "random", [(p.digest, v.tobytes()) for p, v in zip(batch, vectors, strict=True)]
        )
    database.close()
    return [question.text for question in questions]


def time_search(home: Path, queries: list[str]) -> str:
    """Runs in a process of its own, so that the peak memory is that of the index."""
    index = PassageIndex(Collection(Database(home), "benchmark"), "random", home)
    built = seconds(index.refresh)
    random = np.random.default_rng(1)
    vectors = {query: random.standard_normal(DIMENSIONS).tolist() for query in queries}
    search = partial(index.search, embed=vectors.__getitem__, k=DEPTHS[0] * RERANKED)
    search(queries[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    flat = faiss.IndexFlatIP(DIMENSIONS)
    flat.add(random.standard_normal((len(index.keywords), DIMENSIONS), dtype=np.float32))
    pairs = [
        (seconds(partial(search, query)), seconds(partial(flat.search, unit_vectors([vector]), 10)))
        for query, vector in vectors.items()
    ]
    ours, alone = (median(times) for times in zip(*pairs, strict=True))
    reopened = seconds(PassageIndex(index.rows, "random", home).refresh)
    return (
        f"search {ours * 1000:.1f} ms, flat FAISS {alone * 1000:.1f} ms: {ours / alone:.2f} times;"
        f" peak {peak:.2f} GB; built from rows in {built:.0f} s, from the cache in {reopened:.1f} s"
    )


def time_sync(data: Path, home: Path) -> str:
    with desk_with(workarena(data)[0], home) as (desk, _):
        desk.models.search_embeddings().embed_query("Loading the model is no part of the sync.")
        knowledge = desk.service(Knowledge)
        first = seconds(knowledge.sync)
        again = median(seconds(knowledge.sync) for _ in range(5))
        times = f"first sync {first:.1f} s, the next {again:.3f} s: {again / first:.1%}"
        return f"{times} ({knowledge.sync()})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--passages", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        # Started first, since a process's peak memory counts its parent's at the time.
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            pool.submit(time.time).result()
            print(
                pool.submit(time_search, home, fill(args.data, home, args.passages)).result(),
                flush=True,
            )
        print(time_sync(args.data, home / "sync"))


if __name__ == "__main__":
    main()
