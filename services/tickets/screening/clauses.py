"""Takes the sentences and clauses that are remarks out of a text, and keeps its layout."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

from services.text.tokens import words
from services.tickets.screening.findings import Cleaned, Finding
from services.tickets.screening.remarks import THRESHOLD

CLAUSE_THRESHOLD = 0.65
"""For a clause of a sentence that passes as a whole. A fragment is harder to judge."""
REST_THRESHOLD = 0.35
"""What is left of a sentence with a remark in it stays only below this score."""
MIN_CLAUSE_WORDS = 3

_MARK = re.compile(r"[ \t]*+(?:(?P<step>\d{1,3})[.)] +|[-*•] +)?")
# Notes often start a sentence with a small letter, so any full stop counts but an abbreviation's.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|Sr|vs|St))(?<!\b(?:Mrs|Sra|ext|etc))\.[\"')”]? ++|[!?] ++"
)
_CLAUSE_START = re.compile(
    r"[,;:] | [-–—]{1,2} |—| \(|(?<=\)) "
    r"| (?=(?:and|but|because|so|although|who|et|mais|und|aber|weil|y|pero|porque|ma|mas|maar) )"
)
_LEADING = re.compile(r"[\s,;:–—-]*+(?:(?:and|but|so|et|mais|und|aber|y|pero|ma|mas|maar) )?")


def without_remarks(text: str, score: Callable[[Sequence[str]], list[float]]) -> Cleaned:
    lines = [_parts_of(line) for line in text.split("\n")]
    every = [sentence for _, sentences in lines for sentence in sentences]
    pieces = list({piece: 0 for sentence in every for piece in (sentence, *_clauses(sentence))})
    scores = dict(zip(pieces, score([_bare(piece) for piece in pieces]), strict=True))
    kept: list[str | None] = []
    findings = []
    for mark, sentences in lines:
        judged = [_judged(sentence, scores) for sentence in sentences]
        removed = [each for _, remarks in judged for each in remarks]
        findings += [Finding("remark", each) for each in removed]
        rest = "".join(left for left, _ in judged)
        kept.append((mark + rest.rstrip() if rest.strip() else None) if removed else mark + rest)
    return Cleaned(closed_up(text.split("\n"), kept), findings)


def closed_up(lines: Sequence[str], kept: Sequence[str | None]) -> str:
    """The lines that are not None, with steps numbered again and no gap where one went."""
    result: list[str] = []
    missing: dict[int, int] = {}
    has_gap = False
    for line, left in zip(lines, kept, strict=True):
        mark = _MARK.match(line)
        step, depth = (mark["step"], mark.start("step")) if mark else (None, 0)
        if step and int(step) == 1:
            missing[depth] = 0
        if left is None:
            missing[depth] = missing.get(depth, 0) + bool(step)
            has_gap = True
            continue
        if step and missing.get(depth):
            left = left.replace(step, str(int(step) - missing[depth]), 1)
        if left.strip() or not has_gap or (result and result[-1].strip()):
            result.append(left)
        has_gap &= not left.strip()
    return "\n".join(result).rstrip() if has_gap else "\n".join(result)


def _parts_of(line: str) -> tuple[str, list[str]]:
    """Its indent with its number or bullet, and its sentences with the spaces after them."""
    start = mark.end() if (mark := _MARK.match(line)) else 0
    cuts = [start, *(end.end() for end in _SENTENCE_END.finditer(line, start)), len(line)]
    return line[:start], [line[a:b] for a, b in pairwise(cuts) if a < b]


def _clauses(sentence: str) -> list[str]:
    """Each begins with what joins it to the one before. A word or two are no clause."""

    def cuts() -> Iterator[int]:
        last, starts = 0, [match.start() for match in _CLAUSE_START.finditer(sentence)]
        for at, following in pairwise([*starts, len(sentence)]):
            before, after = words(sentence[last:at][-80:]), words(sentence[at:following])
            if len(before) >= MIN_CLAUSE_WORDS - 1 and len(after) >= MIN_CLAUSE_WORDS:
                yield (last := at)

    return [sentence[a:b] for a, b in pairwise([0, *cuts(), len(sentence)])]


def _bare(clause: str) -> str:
    return _LEADING.sub("", clause, count=1).strip()


def _judged(sentence: str, scores: Mapping[str, float]) -> tuple[str, list[str]]:
    """What stays of the sentence, and what goes."""
    clauses = _clauses(sentence)
    worst = max(scores[clause] for clause in clauses)
    if scores[sentence] < THRESHOLD and worst < CLAUSE_THRESHOLD:
        return sentence, []
    threshold = REST_THRESHOLD if scores[sentence] >= THRESHOLD else THRESHOLD
    staying = [clause for clause in clauses if scores[clause] < threshold]
    rest = _bare("".join(staying)).rstrip(".!? ")
    if (
        worst < THRESHOLD
        or len(words(rest)) < MIN_CLAUSE_WORDS
        or rest.count("(") != rest.count(")")
    ):
        return "", [sentence.strip()]
    ending = sentence[len(sentence.rstrip(".!? \r")) :]
    first = rest[0].upper() if sentence[0].isupper() else rest[0]
    going = [_bare(clause).strip("().") for clause in clauses if scores[clause] >= threshold]
    return first + rest[1:] + ending, going
