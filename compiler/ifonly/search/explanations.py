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
        self.is_complete = False  # it ran out of counterfactuals, and each was proved best

    def __iter__(self) -> Iterator[Candidate]:
        wanted, outcome, all_proved = self._wanted, self.first, True
        while outcome.candidates:
            candidate, proved = outcome.candidates[0], outcome.proved
            if self._kind == "all":
                yield candidate
                if not proved:
                    return
                wanted = replace(wanted, except_records=(*wanted.except_records, candidate))
                outcome = find_best(self._finder, self._order, wanted, at_least=candidate.size)
                continue
            # Its actions are an explanation only if no fewer of them would do.
            if not proved and candidate.size > outcome.size_at_least:
                yield from [candidate] * (outcome is self.first)
                return
            actions = frozenset(candidate.actions)
            if self._order == "distance":
                nearest = self._finder.find(Wanted(among=actions, order="distance"))
                candidate, proved = nearest.candidate or candidate, nearest.proved
            all_proved &= proved
            yield candidate
            # Sets come smallest first, so any that covers none of the earlier ones is minimal.
            wanted = replace(wanted, not_covering=(*wanted.not_covering, actions))
            if self._kind == "c":
                wanted = replace(wanted, max_size=candidate.size)
            outcome = find_best(self._finder, "size", wanted, at_least=candidate.size)
        self.is_complete = outcome.proved and all_proved


def list_counterfactuals(
    finder: Finder, kind: Kind, order: Order, wanted: Wanted, limit: int | None
) -> Outcome:
    listing = _Listing(finder, kind, order, wanted)
    if order == "size" or kind == "all":
        # One more than the limit shows whether the limit cut anything.
        found = list(islice(listing, None if limit is None else limit + 1))
        proved = listing.first.proved
        if not proved:
            found.sort(key=lambda each: each.cost(order))
    else:
        found = sorted(listing, key=lambda each: each.cost(order))
        proved = listing.is_complete
    complete = listing.is_complete and (limit is None or len(found) <= limit)
    return Outcome(found[:limit], proved, listing.first.size_at_least, complete)
