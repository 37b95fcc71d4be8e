"""Numbers written as words."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

_UNIT = "|".join(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_UNIT}))?|{_SMALL.replace(' ', '|')})\b"
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
SPELT_NUMBER = re.compile(
    rf"\b(?:(?:a|\d+|{_BELOW_100})(?: {_SCALE}(?:(?: and)? {_BELOW_100})?)+|{_BELOW_100})", re.I
)


def with_digits(text: str) -> str:
    """Turns "two hundred and five" into "205", and leaves "twelve and three" as two numbers."""
    return SPELT_NUMBER.sub(lambda words: _digits(words[0], text[: words.start()]), text)


def _digits(words: str, before: str) -> str:
    if before.endswith((".", ",")) and words[0].isdigit():
        return words  # The tail of "1.5 million".
    total = group = 0
    for word in re.split(r"[ -]", words.lower()):
        if word in ("dozen", "hundred"):
            group *= SCALES[word]
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        elif word != "and":
            group += int(word) if word.isdigit() else NUMBER_WORDS.get(word, 1)
    return str(total + group)
