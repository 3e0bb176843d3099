"""One policy under the prover, with what all the proofs about it share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ifonly.authoring.checking.findings import Finding
from ifonly.authoring.checking.rows import DataRows
from ifonly.authoring.witnesses import Citations, Speller, Witness
from ifonly.ir.rules import Rule
from ifonly.policy import Policy
from ifonly.readers.mistakes import is_typed_out
from ifonly.reports.wording import listed
from ifonly.search.proving import Prover

_MOST_NAMED = 5


class Inspection:
    def __init__(self, policy: Policy, rows: DataRows | None, prover: Prover) -> None:
        self.policy, self.rows = policy, rows
        self.citations, self._speller = Citations(policy), Speller(policy)
        self.spans, self.prover = prover.spans, prover
        self.circuit = self.prover.circuit
        self.open = self.prover.open(policy, waivable=True)
        self.true = self.open.conditions.true
        # What has to hold for a record to be admissible, leaving out what cannot fail.
        self.kept = {
            name: -literal
            for name, literal in self.open.broken.items()
            if literal != self.circuit.false
        }
        self.asking = self.prover.asking
        self.reported: set[frozenset[str]] = set()  # sets of rules, so that each is blamed once
        self.written = written_rules(policy)

    def kept_but(self, *names: str) -> dict[str, int]:
        return {name: literal for name, literal in self.kept.items() if name not in names}

    def witness(
        self, literals: Sequence[int], names: Iterable[str], wishes: Sequence[int] = ()
    ) -> Witness | None:
        """A record in which the literals hold, showing what those rules are about."""
        shown = self.citations.features_of(names)
        example = self.prover.example(literals, shown, wishes)
        return self._speller.witness(example, shown) if example else None

    def about(self, finding: Finding, names: Sequence[str], **more: Any) -> Finding:
        """The finding with its rules. With no witness it is a proof, and says what it assumed."""
        self.reported.add(frozenset(names))
        read = {*self.citations.features_of(names), more.get("feature")}
        assumed = [span for span in self.spans.values() if span.is_assumed and span.name in read]
        if assumed and not more.get("witness"):
            more["message"] = f"{finding.message} (taking {listed(assumed)})"
        return replace(finding, rules=tuple(map(self.citations.cite, names)), **more)

    def restates_domain(self, rule: Rule) -> bool:
        """An ontology's range is both a domain and a rule, which only stray originals break."""
        is_typed = is_typed_out(rule.condition.origin) or is_typed_out(rule.origin)
        return not is_typed and len(self.citations.features_of([rule.name])) <= 1


def written_rules(policy: Policy) -> list[Rule]:
    """The author's rules, without those that a feature's keys imply."""
    names = {rule.name for rule in policy.draft.rules}
    return [rule for rule in policy.rules if rule.name in names]


def named(names: Sequence[str], joint: str = "and") -> str:
    shown = [f"`{name}`" for name in names[:_MOST_NAMED]]
    return listed(shown + [f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED), joint)
