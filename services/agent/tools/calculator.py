"""Works out arithmetic."""

from pydantic import Field

from services.agent.arithmetic import calculate
from services.agent.tools.base import Arguments, Needed, Result, Tool

EXAMPLES = """
We closed 130 of 160 tickets. What percentage is that?
    calculator(expression="130/160*100")
Divide ninety by the difference of ten and four
    calculator(expression="90/(10-4)")
Calculate (7 + 5) / 3
    calculator(expression="(7+5)/3")
Square root of 625
    calculator(expression="sqrt(625)")
How much do 14 licences cost at 39 each?
    calculator(expression="14*39")
Add 6 and 2, then raise the result to the power 3
    calculator(expression="(6+2)**3")
How many minutes are there in 36 hours?
    calculator(expression="36*60")
Subtract 275 from 1000, then halve it
    calculator(expression="(1000-275)/2")
Seven cubed
    calculator(expression="7**3")
If 6 analysts share 210 calls, how many does each get?
    calculator(expression="210/6")
Multiply 3.5 by 18
    calculator(expression="3.5*18")
Convert 4096 MB to GB
    calculator(expression="4096/1024")
What do you get from eleven times eleven minus one?
    calculator(expression="11*11-1")
"""


class Sum(Arguments):
    expression: Needed = Field(description="Such as (2 + 3) ** 2 / sqrt(16).")


def work_out(arguments: Sum) -> Result:
    return Result(text=f"{arguments.expression} = {calculate(arguments.expression)}")


TOOL = Tool(
    name="calculator",
    title="Calculate",
    purpose="Work out arithmetic on numbers that the user gives.",
    examples=EXAMPLES,
    arguments=Sum,
    run=lambda desk, arguments: work_out(arguments),
)
