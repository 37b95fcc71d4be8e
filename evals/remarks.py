"""How well remarks about people are told from other text, by cross-validation.

    python -m evals.remarks [--misses]

Each example is scored by a classifier that was fitted without it. The sentences of the demo's
articles, none of which is a remark or an example, show the false alarms on technical text.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

from services.models.models import Models
from services.search.vectors import unit_vectors
from services.text.markup import plain_text
from services.text.sentences import sentences as sentences_of
from services.tickets.screening.remarks import THRESHOLD, RemarkClassifier, examples, plain

FOLDS = 10
THRESHOLDS = (0.4, 0.45, 0.5, 0.55, 0.6, 0.65)
ARTICLES = Path(__file__).parents[1] / "demo" / "data" / "articles"


def article_sentences() -> list[str]:
    pages = [plain_text(path.read_text(encoding="utf-8")) for path in ARTICLES.glob("*.html")]
    lines = [line for page in pages for line in page.splitlines()]
    return sorted({plain(each) for line in lines for each in sentences_of(line)} - {""})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="list what is judged wrongly")
    show_misses = parser.parse_args().misses
    models = Models(dict(os.environ))
    texts, labels = map(np.array, examples())
    vectors = unit_vectors(models.embeddings().embed_documents(texts.tolist()))
    scores = np.zeros(len(texts))
    for fitted, held in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(texts, labels):
        classifier = RemarkClassifier(texts[fitted].tolist(), labels[fitted], vectors[fitted])
        scores[held] = classifier.scores(texts[held].tolist(), vectors[held])

    start = time.process_time()
    classifier = RemarkClassifier(texts.tolist(), labels.tolist(), vectors)
    seconds = time.process_time() - start
    technical = sorted(set(article_sentences()) - set(texts))
    meanings = unit_vectors(models.embeddings().embed_documents(technical))
    on_articles = classifier.scores(technical, meanings)

    print(f"{models.embeddings_id}: {labels.sum()} remarks and {(~labels).sum()} others")
    print(f"Fitted in {seconds:.2f} s. {len(technical)} sentences of articles.")
    print("Threshold Recall  False alarms  In articles")
    for threshold in sorted({*THRESHOLDS, THRESHOLD}):
        rates = [
            (each >= threshold).mean() for each in (scores[labels], scores[~labels], on_articles)
        ]
        chosen = "  (in use)" if threshold == THRESHOLD else ""
        print(f"{threshold:<9} {rates[0]:6.1%}  {rates[1]:12.1%}  {rates[2]:11.1%}{chosen}")
    if show_misses:
        judged = [*zip(scores, labels, texts, strict=True)]
        judged += [(score, False, text) for score, text in zip(on_articles, technical, strict=True)]
        for score, is_remark, text in sorted(judged):
            if (score >= THRESHOLD) != is_remark:
                print(f"{score:.2f} {text}")


if __name__ == "__main__":
    main()
