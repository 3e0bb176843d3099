"""Arithmetic is exact where floats and 64-bit integers are not."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifonly.evaluate.ratios import Ratios

NUMBERS = st.one_of(
    st.integers(-(10**15), 10**15).map(float),
    st.decimals(-1000, 1000, places=3).map(float),
    st.floats(-1e15, 1e15).filter(lambda number: not 0 < abs(number) < 1e-40),
    st.sampled_from([0.0, 0.1, 1 / 3, math.nan]),
)
OPERATIONS = {
    Ratios.plus: operator.add,
    Ratios.minus: operator.sub,
    Ratios.times: operator.mul,
    Ratios.over: lambda top, bottom: top / bottom if bottom else None,
    Ratios.least: min,
    Ratios.greatest: max,
}


@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=1, max_size=3),
    st.tuples(*[st.sampled_from(list(OPERATIONS))] * 2),
    st.sampled_from([None, Fraction(1, 100), Fraction(5, 2)]),
)
def test_ratios_agree_with_fractions(rows, operations, step):
    result, *operands = map(Ratios.of_floats, np.array(rows).T)
    for operation, operand in zip(operations, operands, strict=True):
        result = operation(result, operand)
    result = result.rounded(Ratios.constant(step)) if step else result

    for place, row in enumerate(rows):
        value, *rest = (None if math.isnan(each) else Fraction(repr(each)) for each in row)
        for operation, operand in zip(operations, rest, strict=True):
            value = None if None in (value, operand) else OPERATIONS[operation](value, operand)
        assert result.known[place] == (value is not None)
        if value is not None:
            value = math.floor(value / step + Fraction(1, 2)) * step if step else value
            assert result.compare("==", Ratios.constant(value))[0][place]
            assert result.to_floats()[place] == float(value)


POLICY = """
    features:
      x: {min: 0, max: 10, step: 0.1, max_increase: 0.2}
      y: {min: 0, max: 1000000000000, step: 100000000}
      third: {formula: x / 3}
      tenth: {formula: x / 2, step: 0.1}
    rules:
      sum: x + 0.2 <= 0.3 or x > 1
      thirds: third * 3 == x
      cube: y * y * y + 1 > y * y * y
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"x": 0}, {"x": 0.1}, []),
        ({"x": 0}, {"x": 0.2}, ["sum"]),
        ({"x": 1.4}, {"x": 1.6}, []),  # in floats, this is a rise of 0.20000000000000018
        ({"x": 1.3999999999999997}, {"x": 1.6}, ["max_increase(x)"]),
        ({"x": 1.4}, {"x": 1.5000000000000002}, ["domain(x)"]),
        ({"x": 1.4}, {"y": 1e12}, []),
        ({"x": 1.4}, {"x": 1.5, "tenth": 0.8}, []),
        ({"x": 1.4}, {"x": 1.5, "tenth": 0.9}, ["formula(tenth)"]),
        ({"x": 1.4, "third": 0.47}, {}, ["thirds"]),
    ],
)
def test_boundaries_fall_where_the_decimals_say(policy_of, old, new, expected):
    old = {"y": 0} | old

    assert sorted(policy_of(POLICY).broken_rules(old, old | new)) == expected
