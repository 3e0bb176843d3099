"""The best counterfactual, and the rules that stand in the way when there is none."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from ifonly.search.questions import Candidate, Case, Finder, Order, Outcome, SizeRaiser, Wanted

# Most rows need this many actions or fewer, and proofs for such sizes are quick.
_USUAL_SIZE = 2
# Seconds to spend on one course before making sure of an answer to fall back on.
_PATIENCE = 0.2


def find_best(finder: Finder, order: Order, wanted: Wanted, at_least: int = 0) -> Outcome:
    """`at_least` is a size that the caller has already proved."""
    if order == "size":
        wanted, least = replace(wanted, order=order), max(at_least, finder.least_size)
        if isinstance(finder, SizeRaiser):
            return finder.find_smallest(wanted, least)
        return _raise_size(finder, wanted, least)
    found = finder.find(replace(wanted, order=order))
    return Outcome(_listed(found.candidate), found.proved, finder.least_size)


def find_blockers(finder: Finder, order: Order, wanted: Wanted) -> Outcome:
    """The best counterfactual under a smallest waiver. Needs a waivable route's finder, and a
    proof that there is none without a waiver. The outcome is proved if the waiver is smallest."""
    found = finder.find(replace(wanted, order="waivers"))
    if found.candidate is None or not found.proved:
        return Outcome([], found.proved, 0)
    better = find_best(finder, order, replace(wanted, waiving=found.candidate.waived))
    return Outcome(better.candidates or [found.candidate], True, 0)


def try_waivers(
    finder: Finder, order: Order, wanted: Wanted, names: Sequence[str], case: Case
) -> Outcome:
    """As `find_blockers`, for a search that cannot choose the waiver: it is given each in turn."""
    for count in range(1, len(names) + 1):
        all_refuted = True
        for waiver in combinations(names, count):
            if case.is_overdue():
                return Outcome([], False, 0)
            if (found := finder.find(replace(wanted, waiving=waiver))).candidate is not None:
                better = find_best(finder, order, replace(wanted, waiving=waiver)).candidates
                return Outcome([replace((better or [found.candidate])[0], waived=waiver)], True, 0)
            all_refuted &= found.proved
        if not all_refuted:
            return Outcome([], False, 0)
        if count == 1:
            # One waiver is the usual case. Before trying many more, see whether any can help.
            with case.sparing(0.5):
                everything = finder.find(replace(wanted, waiving=tuple(names)))
            if everything.candidate is None and everything.proved:
                break
    return Outcome([], True, 0)


def _raise_size(finder: Finder, wanted: Wanted, least: int) -> Outcome:
    """A tight bound on the size prunes far more than minimising the size does."""
    fallback = None
    while wanted.max_size is None or least <= wanted.max_size:
        bound = max(least, 1 if wanted.max_size != 0 else 0)
        if fallback or bound <= _USUAL_SIZE:
            patience = None if fallback else _PATIENCE
            found = finder.find(replace(wanted, max_size=bound, give_up_after=patience))
            if found.candidate and found.proved:
                return Outcome([found.candidate], True, found.candidate.size)
            if found.proved:
                least = max(bound + 1, finder.least_size)
                continue
            if found.candidate or fallback:
                answers = _listed(found.candidate, fallback)
                return Outcome([min(answers, key=lambda each: each.cost("size"))], False, least)
        found = finder.find(replace(wanted, settle_after=_PATIENCE))
        if found.candidate is None:
            return Outcome([], found.proved, max(least, finder.least_size))
        if found.proved:
            return Outcome([found.candidate], True, found.candidate.size)
        fallback = found.candidate
    return Outcome([], True, least)


def _listed(*candidates: Candidate | None) -> list[Candidate]:
    return [each for each in candidates if each is not None]
