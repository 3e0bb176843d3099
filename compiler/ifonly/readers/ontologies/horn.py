"""When a class follows from plain inclusions, with no reasoning by cases. Most classes do."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.elimination import Clause
from ifonly.readers.ontologies.formulas import Finding, Formula

Key = TypeVar("Key", bound=Hashable)


def is_small(formula: Formula) -> bool:
    """Whether it may be copied into every place that uses it."""
    return fo.size(formula) <= 500 and fo.depth(formula) <= 15


def needs_first(needs: Mapping[Key, Iterable[Key]]) -> list[Key]:
    """Each key after those that it needs. One that needs a cycle, or a stranger, is left out."""
    unmet = {key: set(needed) for key, needed in needs.items()}
    users: dict[Key, list[Key]] = defaultdict(list)
    for key, needed in unmet.items():
        for other in needed:
            users[other].append(key)
    ready = [key for key, needed in unmet.items() if not needed]
    for key in ready:
        for user in users[key]:
            unmet[user].remove(key)
            if not unmet[user]:
                ready.append(user)
    return ready


def derive(
    clauses: Sequence[Clause], atoms: Iterable[int], is_opaque: Callable[[int], bool]
) -> dict[int, Finding]:
    """When each atom is entailed, for those that only Horn clauses lead to."""
    deriving: dict[int, list[Clause]] = {atom: [] for atom in atoms if not is_opaque(atom)}
    for clause in clauses:
        for literal in clause.literals:
            if literal in deriving:
                deriving[literal].append(clause)
    # A second positive literal turns negative here, and no atom has such a number.
    needs = {
        atom: [-literal for clause in found for literal in clause.literals if literal != atom]
        for atom, found in deriving.items()
    }
    derived: dict[int, Finding] = {}
    for atom in needs_first(needs):
        if all(other in derived for other in needs[atom]):
            ways = [
                fo.all_of(
                    *(derived[-each].formula for each in sorted(clause.literals) if each < 0),
                    fo.negation(clause.rest),
                )
                for clause in deriving[atom]
            ]
            sources: list[Clause | Finding] = [
                *deriving[atom],
                *(derived[other] for other in needs[atom]),
            ]
            if is_small(formula := fo.any_of(*ways)):
                derived[atom] = Finding(formula, frozenset().union(*(s.support for s in sources)))
    return derived
