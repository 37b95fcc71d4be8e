"""Fits the classifiers on the examples. That takes a while, so the result is shipped."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from services.analysis.parsing import slots
from services.analysis.parsing.alignment import Alignment
from services.analysis.parsing.classifier import FAMILIES, Lexicon, QuestionClassifier, label_names
from services.analysis.parsing.features import NEW_WORD, Features
from services.analysis.parsing.grounding import Grounded, ground
from services.analysis.parsing.labels import Example, Labeller, example_tables
from services.analysis.parsing.mentions import Mention, split, stems
from services.analysis.parsing.slot_classifier import Case, SlotClassifier, given

UNKNOWN_VALUES = dict.fromkeys(("cmdb_ci", "category", "subcategory"), "text")
UNKNOWN_VALUES |= dict.fromkeys(("location", "assignment_group", "assigned_to"), "lacking")
SAMPLED = 40


def fit(examples: Sequence[Example]) -> QuestionClassifier:
    by_writer: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        by_writer[example.writer].append(example)
    counts = {writer: _word_counts(own) for writer, own in by_writer.items()}

    def lexicon(without: str = "") -> Lexicon:
        others = [each for writer, each in counts.items() if writer != without]
        return Lexicon(*(sum(kind, Counter()) for kind in zip(*others, strict=True)))

    cases: dict[str, list[Case]] = defaultdict(list)
    pairs = []
    for writer, own in by_writer.items():
        known = lexicon(without=writer)  # A writer's own words must look as new as a user's will.
        for example in own:
            question, features, labels = _seen(example, known)
            pairs.append((sorted(features.words), sorted(label_names(labels))))
            for family, case in _cases(question, features, labels, known):
                cases[family].append(case)
    families = {name: SlotClassifier.fit(each, slots.CHAIN) for name, each in cases.items()}
    whole = lexicon()
    return QuestionClassifier(whole, families, Alignment.fit(pairs), fingerprint(examples, whole))


def fingerprint(examples: Sequence[Example], lexicon: Lexicon) -> str:
    """It changes with any example, and with what the code makes of a sample of them."""
    seen = [
        (family, sorted(features.items()), sorted(labels.items()))
        for example in examples[::SAMPLED]
        for family, (features, labels) in _cases(*_seen(example, lexicon), lexicon)
    ]
    return hashlib.sha256(repr((list(examples), seen)).encode()).hexdigest()


def _seen(example: Example, lexicon: Lexicon) -> tuple[Grounded, Features, slots.Labels]:
    question = ground(example.question, example_tables()[example.table], lexicon.common)
    return question, lexicon.features(question), Labeller(example, question).labelled()


def _word_counts(examples: list[Example]) -> tuple[Counter[str], Counter[str]]:
    plain, tagged = Counter[str](), Counter[str]()
    for example in examples:
        for word in split(example.question):
            tag = next((t for start, end, t in example.tags if start <= word.start < end), "")
            name, _, value = tag.lstrip("*!").partition("=")
            # Where a question is declined, its names are not marked.
            is_name = example.label[0].startswith("cannot") and word.words[0] in _example_names()
            if not (tag or is_name) or (value and name in slots.IMPLIED):
                plain.update(word.words)
            elif name in ("text", "lacking", "cmdb_ci", "cat_item"):
                tagged.update(word.words)
    return plain, tagged


@cache
def _example_names() -> set[str]:
    table = example_tables()["incident"].frame
    return set(stems(" ".join([*table["assigned_to"], *table["caller_id"], *table["cmdb_ci"]])))


def _cases(
    question: Grounded, features: Features, labelled: slots.Labels, lexicon: Lexicon
) -> Iterator[tuple[str, Case]]:
    by_place: dict[int | None, dict[str, str]] = defaultdict(dict)
    for (slot, at), label in labelled.items():
        by_place[at][slot] = label
    if by_place[None].get("table"):
        # The table is chosen before it is read, when only the incidents' names are known.
        first = lexicon.features(
            ground(question.text, example_tables()["incident"], lexicon.common)
        )
        yield "question", (first.of_question(), {"table": by_place[None].pop("table")})
    chosen = given(
        (s, label) for it in by_place.values() for s, label in it.items() if s in slots.CHAIN[1:]
    )
    for at, labels in by_place.items():
        if at is None:
            yield "question", ({**features.of_question(), **chosen}, labels)
        elif (kind := question.mentions[at].kind) != "word" or lexicon.may_matter(
            features.word_at(at)
        ):
            yield FAMILIES[kind], ({**features.of_mention(at), **chosen}, labels)
        if at is not None and (use := UNKNOWN_VALUES.get(labels.get("column", ""))):
            # Where a value stands, a word that the data lacks would matter just as much.
            mentions = list(question.mentions)
            mentions[at] = Mention("word", mentions[at].start, mentions[at].end, (NEW_WORD,))
            unknown = lexicon.features(replace(question, mentions=mentions))
            use = "!text" if (use, labels["use"]) == ("text", "not") else use
            yield "word", ({**unknown.of_mention(at), **chosen}, {"use": use})
