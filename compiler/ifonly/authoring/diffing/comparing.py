"""Two policies over the same original and the same change, which the solver chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ifonly.authoring.diffing.differences import Difference, Disputed
from ifonly.authoring.witnesses import Citations, Speller, Witness
from ifonly.emit.any_row.policy import OpenPolicy
from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir.numbers import plain
from ifonly.policy import Policy
from ifonly.reports.wording import listed
from ifonly.search.proving import Example, Prover


@dataclass(frozen=True, eq=False)
class Party:
    name: str
    policy: Policy
    open: OpenPolicy
    kept: list[int]
    evaluator: Evaluator
    speller: Speller
    citations: Citations

    @classmethod
    def of(cls, name: str, policy: Policy, prover: Prover) -> "Party":
        open = prover.open(policy)
        kept = [-each for each in open.broken.values()]
        return cls(name, policy, open, kept, Evaluator(policy), Speller(policy), Citations(policy))

    def broken(self, example: Example) -> list[str]:
        """By the evaluator, which shares no logic with the prover."""
        broken = self.evaluator.broken(*self.speller.codes(example))
        return [name for name, rows in broken.items() if rows[0]]


class Comparison:
    """Needs aligned policies."""

    def __init__(self, old: Policy, new: Policy, prover: Prover) -> None:
        self.prover = prover
        self.old, self.new = Party.of("old", old, prover), Party.of("new", new, prover)
        self._both = [*self.old.kept, *self.new.kept]

    def disputes(self, admits: Party, forbids: Party) -> Iterator[Disputed]:
        """A change for each rule or limit of the one that the other does not imply."""
        shared, cited = set(admits.kept), set()
        for name, broken in forbids.open.broken.items():
            if -broken in shared or name in cited:
                continue
            with self.prover.asking(f"whether the {admits.name} policy implies `{name}`"):
                shown = forbids.citations.features_of([name])
                wishes = [-forbids.open.broken_as_it_stands(name), *forbids.kept]
                if example := self.prover.example([*admits.kept, broken], shown, wishes):
                    breaks = forbids.broken(example)
                    assert breaks and not admits.broken(example), f"a false witness: {example}"
                    cited.update(breaks)
                    witness = self._witness(forbids, example, forbids.citations.features_of(breaks))
                    yield Disputed(witness, tuple(map(forbids.citations.cite, breaks)))

    def penalties(self) -> Iterator[Difference]:
        """A change that both admit, and that their `avoid` rules weigh differently."""
        gap = self.new.open.penalty().plus(self.old.open.penalty(), -1)
        for sign, word in ((1, "rises"), (-1, "falls")):
            with self.prover.asking(f"whether any penalty {word}"):
                differs = self.prover.algebra.exceeds_zero(gap.times(sign))
                shown = [
                    name for party in (self.old, self.new) for name in _avoided_features(party)
                ]
                if example := self.prover.example([*self._both, differs], shown):
                    yield self._penalty(example, word)

    def consequences(self, frees: Party, other: Party) -> Iterator[Difference]:
        """Changes that both admit, with a part that is a consequence under only one."""
        circuit, variables = self.prover.circuit, self.prover.variables
        settable = list(dict.fromkeys([*frees.open.demands, *other.open.demands]))
        if all(frees.open.causes_of(name) <= other.open.causes_of(name) for name in settable):
            return
        acted = {
            name: circuit.choose("action", name)
            if all(each.policy.feature(name).is_actionable for each in (frees, other))
            else circuit.false
            for name in settable
        }
        follows, lacks = frees.open.justify(acted), other.open.justify(acted)
        for name in frees.open.demands:
            if frees.open.causes_of(name) <= other.open.causes_of(name):
                continue
            rules = [rule.name for rule, _ in frees.open.demands[name]]
            shown = frees.citations.features_of(rules)
            question = [*self._both, *follows.values(), -lacks[name]]
            with self.prover.asking(f"whether `{name}` follows from the same actions"):
                if example := self.prover.example(question, shown, asked=acted.values()):
                    moved = [x for x in variables if example.old[x] != example.new[x]]
                    actions = [x for x in moved if x not in acted or acted[x] in example.holds]
                    yield self._consequence(frees, other, name, example, actions)

    def _penalty(self, example: Example, word: str) -> Difference:
        parties = (self.old, self.new)
        codes = [party.speller.codes(example) for party in parties]
        before, after = (
            plain(party.evaluator.penalty(*pair)[0])
            for party, pair in zip(parties, codes, strict=True)
        )
        applied = [
            (party, name)
            for party, pair in zip(parties, codes, strict=True)
            for name, rows in party.evaluator.avoided(*pair).items()
            if np.any(rows)
        ]
        names = {name for _, name in applied}
        shown = [
            feature
            for party in parties
            for feature in party.citations.features_of(names & party.open.rules.keys())
        ]
        rules = tuple(party.citations.cite(name) for party, name in applied)
        message = f"the penalty of a change {word} from {before} to {after}"
        witness = self._witness(self.new, example, shown)
        return Difference("penalty", message, None, before, after, rules, witness)

    def _consequence(
        self, frees: Party, other: Party, name: str, example: Example, actions: list[str]
    ) -> Difference:
        causes, none = (
            party.evaluator.causes(*party.speller.codes(example), actions)
            for party in (frees, other)
        )
        assert causes and none is None, f"a false witness: {example}"
        source = f"from acting on {listed(f'`{x}`' for x in actions)}" if actions else "unasked"
        message = f"`{name}` follows {source} under the {frees.name} policy only"
        witness = self._witness(frees, example, frees.citations.features_of([causes[name]]))
        rules = (frees.citations.cite(causes[name]),)
        is_old = frees is self.old
        return Difference("consequence", message, name, is_old, not is_old, rules, witness)

    def _witness(self, party: Party, example: Example, shown: Sequence[str]) -> Witness:
        """Every change is shown, as it may be what makes the other policy admit the rest."""
        moved = [name for name, old in example.old.items() if old != example.new[name]]
        known = [name for name in shown if name in party.policy.positions]
        return party.speller.witness(example, [*moved, *known])


def _avoided_features(party: Party) -> list[str]:
    rules = party.open.rules.values()
    return party.citations.features_of(rule.name for rule in rules if rule.avoided is not None)
