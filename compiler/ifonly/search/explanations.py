"""Lists of counterfactuals: c-explanations, s-explanations, or all there are."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from ifonly.search.best import find_best
from ifonly.search.questions import Candidate, Finder, Order, Outcome, Wanted

Kind = Literal["c", "s", "all"]


class _Listing:
    """Asks for the best counterfactual again and again, each time ruling out what it has."""

    def __init__(self, finder: Finder, kind: Kind, order: Order, wanted: Wanted) -> None:
        self._finder, self._kind, self._order, self._wanted = finder, kind, order, wanted
        self.first = find_best(finder, order if kind == "all" else "size", wanted)
        self.ran_out = False  # of counterfactuals, and not of time

    def __iter__(self) -> Iterator[Candidate]:
        wanted, outcome = self._wanted, self.first
        while outcome.candidates:
            if not outcome.proved:
                # Its actions are an explanation only if no fewer of them would do.
                is_minimal = outcome.candidates[0].size == outcome.size_at_least
                if is_minimal or outcome is self.first or self._kind == "all":
                    yield outcome.candidates[0]
                return
            candidate = outcome.candidates[0]
            if self._kind == "all":
                yield candidate
                wanted = replace(wanted, except_records=(*wanted.except_records, candidate))
                outcome = find_best(self._finder, self._order, wanted)
                continue
            actions = frozenset(candidate.actions)
            if self._order == "distance":
                nearest = self._finder.find(Wanted(among=actions, order="distance"))
                if not nearest.proved or nearest.candidate is None:
                    yield nearest.candidate or candidate
                    return
                candidate = nearest.candidate
            yield candidate
            # Sets come smallest first, so any that covers none of the earlier ones is minimal.
            wanted = replace(wanted, not_covering=(*wanted.not_covering, actions))
            if self._kind == "c":
                wanted = replace(wanted, max_size=candidate.size)
            outcome = find_best(self._finder, "size", wanted, at_least=candidate.size)
        self.ran_out = outcome.proved


def list_counterfactuals(
    finder: Finder, kind: Kind, order: Order, wanted: Wanted, limit: int | None
) -> Outcome:
    listing = _Listing(finder, kind, order, wanted)
    if order == "size" or kind == "all":
        # One more than the limit shows whether the limit cut anything.
        found = list(islice(listing, None if limit is None else limit + 1))
        proved = listing.first.proved
    else:
        found = sorted(listing, key=lambda each: each.cost(order))
        proved = listing.ran_out
    complete = listing.ran_out and (limit is None or len(found) <= limit)
    return Outcome(found[:limit], proved, listing.first.size_at_least, complete)
