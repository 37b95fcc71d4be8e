"""Three ways for the local model to read a question, on 40 examples by writers who are left out.

A. The classifiers alone, as in the product.
B. The classifiers propose up to three readings, and the model chooses where they are not sure.
C. The model writes the example's own form under a grammar, after the nearest examples.

python -m evals.analysis_designs
"""

import os
import random
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from sklearn.feature_extraction.text import TfidfVectorizer

from evals.analysis_reading import Outcome, labelled_reading, outcomes, setting
from services.analysis.parsing.classifier import QuestionClassifier
from services.analysis.parsing.fitting import fit
from services.analysis.parsing.labels import Example, read_examples
from services.analysis.parsing.reader import Reading, gist
from services.analysis.questions import SURE, described
from services.errors import DeskhandError
from services.models.calling.reader import few_shot_prompt
from services.models.catalog import Models
from services.models.local.draft import Draft

LEFT_OUT, CASES, NEAREST, BEYOND_DOUBT = ("lead", "monday"), 40, 6, 0.9
CHOOSE = "Give the letter of the reading that answers the whole question, and adds nothing to it."
WRITE = "Write each question about service desk tickets as a query."


def alone(outcome: Outcome) -> Reading:
    first = outcome.found[0] if outcome.found else Reading(None)
    return first if first.probability >= SURE else Reading(None)


def chosen(outcome: Outcome, models: Models) -> Reading:
    data, options = setting(outcome.example)[0], dict[str, Reading]()
    for reading in outcome.found[:3]:
        with suppress(DeskhandError):
            options[described(reading.plan, data) if reading.plan else "cannot be answered"] = (
                reading
            )
    if len(options) < 2 or outcome.found[0].probability >= BEYOND_DOUBT:
        return alone(outcome)
    texts = random.Random(outcome.example.question).sample(list(options), len(options))
    lines = [f"{letter}. {text}" for letter, text in zip("ABC", texts, strict=False)]
    asked = "\n".join([f"Question: {outcome.example.question}", *lines, "Best reading:\n"])
    letter = models.choose(few_shot_prompt(models, CHOOSE, [asked]), "ABC"[: len(texts)])
    return options[texts["ABC".index(letter)]]


def query_of(example: Example) -> str:
    marked = [f"[{example.question[start:end]}:{tag}]" for start, end, tag in example.tags]
    return " ".join([*example.label, *marked])


def writer(
    known: list[Example], classifier: QuestionClassifier, models: Models
) -> Callable[[Outcome], Reading]:
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
    table = letters.fit_transform([each.question for each in known])
    labels = Counter(word for each in known for word in each.label)
    tags = Counter(tag for each in known for *_, tag in each.tags)

    def one_of(counts: Counter[str]) -> str:
        return " | ".join(f'"{word}"' for word, count in counts.items() if count > 2)

    grammar = (
        'root ::= label (" " label){0,6} (" [" [^\\[\\]:\\n]{1,30} ":" tag "]"){0,5} "\\n"\n'
        f"label ::= {one_of(labels)}\ntag ::= {one_of(tags)}"
    )

    def compose(draft: Draft) -> None:
        draft.text += draft.generate(grammar, lambda text: "\n" in text).text

    def written(outcome: Outcome) -> Reading:
        question = outcome.example.question
        likeness = (table @ letters.transform([question]).T).toarray().ravel()
        near = [known[at] for at in likeness.argsort()[-NEAREST:]]
        parts = [f"Question: {each.question}\n{query_of(each)}" for each in near]
        prompt = few_shot_prompt(models, WRITE, [*parts, f"Question: {question}\n"])
        query = models.chat(60).invoke(prompt, compose=compose, quiet_cut_off=True).text
        found = [
            (question.find(words), words, tag)
            for words, tag in re.findall(r"\[(.+?):(.+?)\]", query)
        ]
        marks = [(at, at + len(words), tag) for at, words, tag in found if at >= 0]
        example = Example("", question, marks, query.partition("[")[0].split())
        with suppress(DeskhandError, ValueError):
            return labelled_reading(example, classifier) or Reading(None)
        return Reading(None)

    return written


def main() -> None:
    examples, models = list(read_examples()), Models(dict(os.environ))
    known = [each for each in examples if each.writer not in LEFT_OUT]
    cases = random.Random(0).sample([each for each in examples if each.writer in LEFT_OUT], CASES)
    classifier = fit(known)
    found = list(outcomes(cases, classifier))
    designs: dict[str, Callable[[Outcome], Reading]] = {
        "A. Classifiers alone": alone,
        "B. The model chooses": lambda outcome: chosen(outcome, models),
        "C. The model writes": writer(known, classifier, models),
    }
    for name, read in designs.items():
        verdicts = Counter(
            "right" if gist(given) == gist(each.wanted) else "wrong" if given.plan else "asked"
            for each, given in zip(found, map(read, found), strict=True)
        )
        print(name, dict(verdicts), flush=True)


if __name__ == "__main__":
    main()
