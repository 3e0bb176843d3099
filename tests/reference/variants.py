"""The brute force for the other questions: steps, samples, reasons, ranges, Resp and ties."""

from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations, permutations, product

from tests.reference import meaning
from tests.reference.brute_force import BruteForce
from tests.reference.language import round_half_up


def plan_of(record, actions):
    return frozenset((name, record[name]) for name in actions)


class Plans:
    """What each choice of actions and their values leads to, whatever the model says."""

    def __init__(self, problem):
        self._problem, self.policy, self.old = problem, problem.policy, problem.old
        self._all = BruteForce(self.policy, self.old, lambda records: [True] * len(records))

    def records(self, held):
        """The admissible records with these values, in which every other change follows."""
        moved = [name for name, value in held.items() if value != self.old[name]]
        led_to = (each.record for each in self._admissible[plan_of(held, moved)])
        return [record for record in led_to if held.items() <= record.items()]

    def waivers(self, plan):
        """For each record that the plan could lead to, what would have to be waived."""
        return {each.waivers for each in self._waivable[plan]}

    def reaches(self, held):
        return any(plan_of(record, record) in self._reaching for record in self.records(held))

    @cached_property
    def _admissible(self):
        return _by_plan(self._all.counterfactuals)

    @cached_property
    def _waivable(self):
        return _by_plan(self._all.with_waivers)

    @cached_property
    def _reaching(self):
        return {plan_of(c.record, c.record) for c in self._problem.answers.counterfactuals}


def _by_plan(counterfactuals):
    found = defaultdict(list)
    for each in counterfactuals:
        found[plan_of(each.record, each.actions)].append(each)
    return found


def first_order(plans, counterfactual, waived=frozenset()):
    """The first order of the actions, by feature order, in which every record is admissible."""
    names = [each.name for each in plans.policy.features if each.name in counterfactual.actions]
    for order in permutations(names):
        steps = (plan_of(counterfactual.record, order[:count]) for count in range(1, len(order)))
        if all(any(each <= waived for each in plans.waivers(step)) for step in steps):
            return list(order)
    return None


def stepwise(problem):
    """The problem in which a counterfactual also needs what the records on its way need."""
    plans = Plans(problem)

    @cache
    def needed_before(plan):
        if len(plan) <= 1:
            return {frozenset()}
        earlier = (plan - {last} for last in plan)
        return {a | b for p in earlier for a in needed_before(p) for b in plans.waivers(p)}

    return _with_answers(
        problem,
        [
            replace(each, waivers=each.waivers | more)
            for each in problem.answers.with_waivers
            for more in needed_before(plan_of(each.record, each.actions))
        ],
    )


def within(problem, sample):
    """The problem in which only these records are on offer."""
    policy, old = problem.policy, problem.old
    offered = [meaning.with_formulas(policy, old, record) for record in sample]
    return _with_answers(problem, [c for c in problem.answers.with_waivers if c.record in offered])


def _with_answers(problem, counterfactuals):
    narrowed = problem.for_row(problem.old)
    narrowed.answers.with_waivers = counterfactuals
    narrowed.answers.counterfactuals = [each for each in counterfactuals if not each.waivers]
    return narrowed


def without_limits(problem):
    """The problem whose responsibility gives the reasons. No domain means no value to move to."""
    features = [
        replace(
            each,
            change="any" if each.domain or each.formula else each.change,
            max_increase=None,
            max_decrease=None,
        )
        for each in problem.policy.features
    ]
    return replace(problem, policy=replace(problem.policy, features=features))


def rank(policy, counterfactual, minimize):
    """Sorts by cost, then by the earlier features, then by the lower values."""
    actions = [at for at, each in enumerate(policy.features) if each.name in counterfactual.actions]
    heights = []
    for feature in (each for each in policy.features if not each.formula):
        value = counterfactual.record[feature.name]
        is_label = feature.kind == "category" and value is not None
        # A baseline comes after the values that have a column.
        listed = sorted(
            feature.values, key=lambda each: each == feature.declaration.get("baseline")
        )
        heights.append((value is not None, listed.index(value) if is_label else value or 0))
    return counterfactual.cost(minimize), actions, heights


def ranges(plans, counterfactual, order=None):
    """For each numeric action, the unbroken run of values around its own that also work."""
    held, found = dict(plan_of(counterfactual.record, counterfactual.actions)), {}

    def works(changed):
        steps = (order[:count] for count in range(1, len(order))) if order else ()
        is_open = all(plans.records({name: changed[name] for name in step}) for step in steps)
        return is_open and plans.reaches(changed)

    for name in (name for name in held if plans.policy[name].kind == "number"):
        step, old, ends = plans.policy[name].step, plans.old[name], []
        for move in (-step, step):
            end = held[name]
            while (old is None or (end + move - old) * (end - old) > 0) and works(
                held | {name: end + move}
            ):
                end += move
            ends.append(float(end))
        found[name] = tuple(ends)
    return found


def resp(plans, distribution, data=()):
    """Each feature's greatest local score among its smallest contingencies that give one."""
    policy, old = plans.policy, plans.old
    free = [each for each in policy.features if each.domain and each.change != "derived"]
    moves = {
        each.name: [
            value
            for value in each.domain
            if value != old[each.name] and not meaning.broken_limits(each, old[each.name], value)
        ]
        for each in free
    }
    compared = [each.name for each in policy.features if not each.formula]
    data = [_snapped(policy, old, row) for row in data]
    seen = Counter(plan_of(row, compared) for row in data)

    def weight(name, held):
        records = plans.records(held)
        if distribution == "empirical":
            return sum(seen[plan_of(record, compared)] for record in records)
        if distribution == "marginal":
            return bool(records) * sum(row[name] == held[name] for row in data)
        return bool(records) * (held[name] in policy[name].domain)

    def local_score(name, contingency):
        kept = contingency | {name: old[name]}
        if plans.reaches(kept) or (contingency and not plans.records(kept)):
            return 0
        draws = [kept, *(contingency | {name: value} for value in moves[name])]
        hits = sum(weight(name, each) for each in draws if plans.reaches(each))
        return hits and Fraction(hits, sum(weight(name, each) for each in draws) * len(kept))

    scores = dict.fromkeys(old, 0)
    for name in moves:
        for size in range(len(moves)):
            contingencies = (
                dict(zip(others, values, strict=True))
                for others in combinations([each for each in moves if each != name], size)
                for values in product(*(moves[each] for each in others))
            )
            scores[name] = max((local_score(name, each) for each in contingencies), default=0)
            if scores[name]:
                break
    return scores


def _snapped(policy, old, row):
    """A value of the data counts as the nearest step, unless it is the original's own."""
    return row | {
        each.name: round_half_up(row[each.name], each.step)
        for each in policy.features
        if each.kind == "number" and each.domain and row[each.name] not in (None, old[each.name])
    }
