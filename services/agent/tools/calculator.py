"""Works out arithmetic."""

import re

from pydantic import Field

from services.agent.arithmetic import calculate
from services.agent.guided.extraction import REQUEST_CHARACTERS, Extraction
from services.agent.task import Task
from services.agent.tools.base import Arguments, Needed, Result, Tool, Values
from services.desk import Desk
from services.text.numbers import ORDINALS, with_digits
from services.text.record_numbers import RECORD_NUMBER

EXAMPLES = """
Divide ninety by the difference of ten and four
We closed 130 of 160 tickets. What percentage is that?
Calculate (7 + 5) / 3
Square root of 625
How much do 14 licences cost at 39 each?
Add 19, 23 and 58
How many minutes are there in 36 hours?
Subtract 275 from 1000, then halve it
Seven cubed
If 6 analysts share 210 calls, how many does each get?
Multiply 3.5 by 18
Convert 4096 MB to GB
What do you get from eleven times eleven minus one?
"""

EXPRESSION = Extraction(
    "Write the request as one arithmetic expression. Do not work it out.",
    {
        "Divide 90 by the difference of 10 and 4": "90 / (10 - 4)",
        "Add 6 and 2, then raise the result to the power 3": "(6 + 2) ** 3",
        "A fee of 12 percent on 8400 comes to how much?": "12 / 100 * 8400",
        "Subtract 7 from the square root of 81": "sqrt(81) - 7",
        "We closed 130 of 160 tickets. What percentage is that?": "130 / 160 * 100",
        "What's the average of 4, 9 and 20?": "(4 + 9 + 20) / 3",
        "How many minutes are in 36 hours?": "36 * 60",
        "Take 9 squared, minus the product of 4 and 8": "9 ** 2 - (4 * 8)",
    },
    max_tokens=48,
)

_WRITTEN_OUT = re.compile(r"(?:sqrt|[-(])*\d(?:sqrt|[\d\s.,()+*/^%x\u00d7\u00f7-])*")
_ONLY_ASKING = re.compile(
    r"(?i)(?:what(?:'s| is)?|how much is|calculate|compute|work out|evaluate|please|equals?|\W)*"
)
_IN_SIGNS = {"plus": "+", "minus": "-", "times": "*", "multiplied by": "*", "divided by": "/"}


class Sum(Arguments):
    expression: Needed = Field(description="Such as (2 + 3) ** 2 / sqrt(16).")


def work_out(desk: Desk, arguments: Sum) -> Result:
    return Result(text=f"{arguments.expression} = {calculate(arguments.expression)}")


def fill(desk: Desk, task: Task) -> Values:
    if len(task.request) > REQUEST_CHARACTERS:
        return {"expression": task.request}  # The tool refuses it, where cutting would alter it.
    request = re.sub(r"(?<=\d),(?=\d{3}\b)", "", with_digits(task.request))
    request = re.sub(r"(?i)to the (\w+?)(?:(?<=\d)(?:st|nd|rd|th))? power", _as_power, request)
    signed = re.sub("|".join(_IN_SIGNS), lambda word: _IN_SIGNS[word[0]], request)
    written = _WRITTEN_OUT.search(signed)
    if written and _ONLY_ASKING.fullmatch(signed.replace(written[0], "")):
        return {"expression": written[0].replace("x", "*").strip(" .,")}
    return {"expression": EXPRESSION(desk, request).split("=")[0].strip()}


def _as_power(match: re.Match[str]) -> str:
    return f"to the power {ORDINALS.get(match[1].lower(), match[1])}"


TOOL = Tool(
    name="calculator",
    title="Calculate",
    purpose="Work out arithmetic on numbers that the user gives.",
    examples=EXAMPLES,
    arguments=Sum,
    run=work_out,
    fill=fill,
    fits=lambda task: bool(re.search(r"\d", with_digits(RECORD_NUMBER.sub("", task.request)))),
)
