"""Responsibility: for each feature, the size of the smallest s-explanation that holds it."""

from dataclasses import dataclass, replace

from ifonly.search.questions import Features, Finder, Wanted


@dataclass(slots=True)
class Responsibility:
    """Where time ran out, a size may be too large or absent, so scores are lower bounds."""

    sizes: dict[int, int]
    complete: bool


def find_responsibility(finder: Finder, features: Features, max_size: int | None) -> Responsibility:
    """Looks only at action sets that hold a feature with no score yet, smallest first.

    Such a set may not be minimal. Then its minimal part rules out all that covers it, so only
    the s-explanations that are in the way ever get listed.
    """
    sizes: dict[int, int] = {}
    known: list[Features] = []
    largest = len(features) if max_size is None else min(max_size, len(features))
    size = max(finder.least_size, 1)
    while size <= largest and len(sizes) < len(features):
        wanted = Wanted(max_size=size, one_of=features - set(sizes), not_covering=tuple(known))
        found = finder.find(wanted)
        if found.candidate is None and found.proved:
            size += 1
            # Before trying size after size, see whether anything is left at all.
            found = finder.find(replace(wanted, max_size=largest))
            if found.candidate is None and found.proved:
                break
            if found.candidate is not None:
                continue
        if found.candidate is None:
            return Responsibility(sizes, False)
        explanation = _shrink(finder, frozenset(found.candidate.actions))
        if explanation is None:
            return Responsibility(sizes, False)
        known.append(explanation)
        sizes = dict.fromkeys(explanation, len(explanation)) | sizes
    return Responsibility(sizes, True)


def _shrink(finder: Finder, actions: Features) -> Features | None:
    """A minimal set within these actions, or None if time runs out."""
    while len(actions) > finder.least_size:
        found = finder.find(Wanted(among=actions, max_size=len(actions) - 1))
        if found.candidate is None:
            return actions if found.proved else None
        actions = frozenset(found.candidate.actions)
    return actions
