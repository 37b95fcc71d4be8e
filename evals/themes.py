"""How well themes match known ones, against plain k-means; or how their time grows with the rows.

python -m evals.themes DATA_FOLDER [--vectors FOLDER]
python -m evals.themes DATA_FOLDER --speed

The thresholds were set on another seed of the demo's generator and on the first 2,000 tickets of
ticket-routing, so the demo's own seed and the other 6,000 are scored. Windows reports no memory.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from demo.data.company import Company
from demo.data.generate import SEED, generate
from demo.data.incidents import make_tickets
from demo.data.troubles import troubles
from evals.triage_sets import read_tickets
from services.analysis.themes.clustering import NO_THEME, Labels, Themes, find_themes
from services.analysis.themes.people import NAME_EXAMPLES, PeopleFinder
from services.analysis.themes.summary import NONE_FOUND, summarise_themes
from services.analysis.themes.texts import Embed, embedded, openings
from services.models.models import Models
from services.search.embeddings import EmbeddingCache
from services.search.vectors import Vectors, unit_vectors
from services.settings import load_environment

END = datetime(2026, 1, 1)
SEEDS = range(3)
SIZES = (10_000, 100_000)


def demo_tickets(seed: int = SEED) -> pd.DataFrame:
    """`known` is the trouble that the generator wrote each one about."""
    tickets = make_tickets(Random(seed), Company(), END)
    frame = pd.DataFrame([each.row for each in tickets])
    return frame[["short_description", "description", "close_notes"]].assign(
        caller_id=[each.report.caller.name for each in tickets],
        opened_at=pd.to_datetime(frame["opened_at"]),
        resolved_at=pd.to_datetime(frame["resolved_at"]),
        known=[each.report.trouble.name for each in tickets],
    )


def routing_tickets(data: Path) -> pd.DataFrame:
    tickets = read_tickets(data / "ticket-routing")
    return pd.DataFrame([{"description": each.text, "known": each.group} for each in tickets])


def scores(known: "pd.Series[str]", labels: Labels) -> dict[str, float]:
    """Purity is of the tickets in clusters. For the rest, one left out is a cluster of its own."""
    placed = labels != NO_THEME
    every = np.where(placed, labels, -1 - np.arange(len(labels)))
    agreeing = pd.crosstab(labels[placed], known.to_numpy()[placed]).max(axis=1).sum()
    return {
        "clusters": len(set(labels[placed])),
        "placed": placed.mean(),
        "purity": agreeing / placed.sum(),
        "ARI": adjusted_rand_score(known, every),
        "NMI": normalized_mutual_info_score(known, every),
    }


def compare(name: str, frame: pd.DataFrame, embed: Embed) -> Themes:
    known, themes = frame["known"], find_themes(frame.drop(columns="known"), embed)
    labels = pd.factorize(themes.labels)[0]
    rows = {"themes": pd.Series(scores(known, labels))}
    vectors = embedded(openings(frame), embed, "")
    for k in (known.nunique(), len(themes.names)):
        fits = [KMeans(k, random_state=seed).fit(vectors) for seed in SEEDS]
        rows[f"k-means, k={k}"] = pd.DataFrame(scores(known, f.labels_) for f in fits).mean()
    # Leaving tickets out raises purity, so k-means may leave out as many: its farthest.
    trimmed = []
    for fit in fits:
        ranks = fit.transform(vectors).min(axis=1).argsort().argsort()
        is_near = ranks < len(frame) - themes.left_out
        trimmed.append(scores(known, np.where(is_near, fit.labels_, NO_THEME)))
    rows["the same, trimmed"] = pd.DataFrame(trimmed).mean()
    print(f"\n{name}: {len(frame):,} tickets, {themes.placed_by_words:,} placed by their words")
    print(pd.DataFrame(rows).T.round(2).to_string())
    print("Largest:", "; ".join(themes.names[:12]))
    return themes


def score_articles(frame: pd.DataFrame, themes: Themes, embed: Embed) -> None:
    """Against the article that the generator gives each theme's most common trouble."""
    published = (a for a in generate(END)["kb_knowledge"] if a["workflow_state"] == "published")
    articles = {each["number"]: each["short_description"] for each in published}
    usual = frame["known"].groupby(themes.labels).agg(lambda known: known.mode()[0])
    expected = usual.map(lambda name: troubles()[name].article or NONE_FOUND)
    for way, rows in (("notes and titles", frame), ("titles", frame.drop(columns="close_notes"))):
        table = summarise_themes(rows, themes, embed, articles=articles).table.set_index("Theme")
        found = table["Article"].str.replace(r" \(.*", "", regex=True)[expected.index]
        has_one, is_right = expected != NONE_FOUND, found == expected
        print(
            f"Articles by {way}: right for {is_right[has_one].sum()} of {has_one.sum()} themes "
            f"that have one, another for {(~is_right & (found != NONE_FOUND))[has_one].sum()}; "
            f"none for {is_right[~has_one].sum()} of {(~has_one).sum()} that have none"
        )


def score_people(embed: Embed) -> None:
    """The demo's given names and surnames, as if no column listed them."""
    parts = {part for each in Company().callers for part in each.name.split() if part.istitle()}
    parts -= set(NAME_EXAMPLES.title().split())
    found = PeopleFinder(pd.DataFrame(), embed).names_among(parts)
    print(f"Unlisted people: {len(found)} of {len(parts)} names are known for names")


def many_tickets(data: Path, count: int) -> pd.DataFrame:
    """All different: each is a routing ticket less a fifth of its words, with a demo one's rest."""
    random, texts = Random(0), routing_tickets(data)["description"].tolist()
    frame = demo_tickets().sample(count, replace=True, random_state=0, ignore_index=True)
    bodies = (
        " ".join([f"pc{at}", *(word for word in text.split() if random.random() < 0.8)])
        for at, text in enumerate(random.choices(texts, k=count))
    )
    return frame.drop(columns=["short_description", "known"]).assign(description=list(bodies))


def measure_speed(data: Path, models: Models) -> None:
    def embed(texts: Sequence[str]) -> Vectors:
        start = time.perf_counter()
        vectors = unit_vectors(models.embeddings().embed_documents(list(texts)))
        embedding[-1] += time.perf_counter() - start
        return vectors

    frame, embedding, totals = many_tickets(data, max(SIZES)), [0.0], []
    find_themes(frame[:50], embed)  # Loads the model and the libraries.
    for size in SIZES:
        embedding.append(0.0)
        start = time.perf_counter()
        themes = find_themes(frame[:size], embed)
        summarise_themes(frame[:size], themes, embed)
        totals.append(time.perf_counter() - start)
        print(
            f"{size:,} tickets: {totals[-1]:.1f} s, of which {embedding[-1]:.1f} s embedding; "
            f"{len(themes.names)} themes, {themes.left_out:,} left out",
            flush=True,
        )
    print(f"Ratio: {totals[1] / totals[0]:.2f}")
    if sys.platform != "win32":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"Peak memory: {peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--vectors", type=Path, help="keep the embeddings here between runs")
    parser.add_argument("--speed", action="store_true")
    args, models = parser.parse_args(), Models(load_environment())
    if args.speed:
        return measure_speed(args.data, models)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        embed = EmbeddingCache(models, args.vectors or Path(scratch)).vectors_of
        demo = demo_tickets()
        score_articles(demo, compare("Demo", demo, embed), embed)
        score_people(embed)
        compare("ticket-routing", routing_tickets(args.data)[2000:], embed)


if __name__ == "__main__":
    main()
