"""Sums and arithmetic on the real solver, against Python's exact integers."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from ifonly.emit.circuit import Circuit
from ifonly.solve.solver import Solver

weights = st.integers(-3, 3) | st.integers(-(2**33), 2**33) | st.integers(-(10**30), 10**30)


def every_model(solver, literals, **options):
    models = []
    solver.solve(
        [],
        lambda is_true: models.append(tuple(map(is_true, literals))),
        should_stop=lambda: False,
        **options,
    )
    return models


@settings(max_examples=150)
@given(st.lists(weights, min_size=1, max_size=5), st.data())
def test_a_sum_of_any_size_is_compared_exactly(terms, data):
    chosen = data.draw(st.lists(st.booleans(), min_size=len(terms), max_size=len(terms)))
    bound = sum(w for w, on in zip(terms, chosen, strict=True) if on) + data.draw(
        st.integers(-1, 1)
    )
    solver = Solver("")
    circuit = Circuit(solver)
    atoms = [circuit.choose("part") for _ in terms]

    enough = circuit.at_least(zip(atoms, terms, strict=True), bound)

    assert sorted(every_model(solver, [*atoms, enough])) == [
        (*flags, sum(w for w, on in zip(terms, flags, strict=True) if on) >= bound)
        for flags in product([False, True], repeat=len(terms))
    ]


def test_weights_past_32_bits_are_minimised_exactly():
    solver = Solver("")
    circuit = Circuit(solver)
    dear, first, second = (circuit.choose("part") for _ in range(3))
    circuit.forbid(-dear, -first)
    circuit.forbid(-dear, -second)

    circuit.minimize(1, [(dear, 2**36 + 1), (first, 2**35), (second, 2**35)])

    assert every_model(solver, [dear, first, second], optimise=True)[-1] == (False, True, True)
