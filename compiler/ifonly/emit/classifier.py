"""A classifier that is a program itself. Its atoms are wrapped, so that none can meet ours."""

from ifonly.emit.conditions import ConditionWriter
from ifonly.emit.sinks import term
from ifonly.models.forms import GroundRule, ProgramGoal


def write_classifier(writer: ConditionWriter, goal: ProgramGoal) -> None:
    """The rules that derive `on_target`."""

    def spelt(literal: int) -> str:
        return "not " * (literal < 0) + term("holds", goal.names.get(abs(literal), abs(literal)))

    def written(rule: GroundRule) -> str:
        head, body = "; ".join(map(spelt, rule.head)), ", ".join(map(spelt, rule.body))
        if rule.weights is not None:
            pairs = enumerate(zip(rule.body, rule.weights, strict=True))
            parts = (f"{weight},{at} : {spelt(each)}" for at, (each, weight) in pairs)
            body = f"#sum {{ {'; '.join(parts)} }} >= {rule.bound}"
        head = f"{{ {head} }}" if rule.choice else head or "#false"
        return f"{head} :- {body}." if body else f"{head}."

    writer.lines.append("#defined holds/1.")
    for atom, condition in goal.conditions.items():
        writer.define(spelt(atom), condition)
    writer.lines += map(written, goal.rules)
    writer.lines += (f"on_target :- {spelt(atom)}." for atom in goal.wanted)
