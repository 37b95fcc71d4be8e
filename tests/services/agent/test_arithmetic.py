from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.agent.arithmetic import calculate
from services.agent.errors import ToolError


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("3**5 * (12 + 3)", "3645"),
        ("2^10", "1024"),
        ("0.1 + 0.2", "0.3"),
        ("1 / 3", "0.333333333333"),
        ("1,200 × 15%", "180"),
        ("-7 // 2", "-4"),
        ("7 % 4", "3"),
        ("round(sqrt(2), 2)", "1.41"),
        ("max(1,200)", "200"),
        ("2**100", "1267650600228229401496703205376"),
    ],
)
def test_arithmetic_is_exact_where_it_can_be(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1/0", "divides by zero"),
        ("9**9**9", "too large"),
        ("sqrt(-1)", "no value"),
        ("len('abc')", "not arithmetic"),
        ("(1).real", "not arithmetic"),
        ("1+" * 200 + "1", "longer than"),
    ],
)
def test_anything_else_is_refused_with_its_cause(expression, cause):
    with pytest.raises(ToolError, match=cause):
        calculate(expression)


@given(st.text("0123456789+-*/^%(), .esqrt", max_size=25))
def test_any_text_gives_a_value_or_a_plain_error(expression):
    try:
        assert calculate(expression)
    except ToolError as error:
        assert error.cause


@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9), st.integers(1, 999))
def test_whole_numbers_agree_with_python(a, b, c):
    assert (
        Fraction(calculate(f"({a}) * ({b}) - ({a}) // {c} + ({b}) % {c}")) == a * b - a // c + b % c
    )
