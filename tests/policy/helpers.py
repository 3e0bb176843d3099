from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Kind
from ifonly.ir.rules import Set

FEATURES = """\
features:
  fit: {type: boolean}
  age: {min: 18, max: 100}
  pay: {min: 0, max: 9000, step: 500, missing: [-9]}
  hours-per-week: {min: 0, max: 80}
  gender: {values: [F, M], change: never}
  education: {order: [school, bachelor, master]}
  term: {order: [6, 12, 36]}
  housing: {one_hot: {h_own: own, h_rent: rent}, baseline: free}
  risk: {one_hot: {r_a: "[0, 64)", r_b: "[64, 71)", r_c: "[71, inf)"}}
  savings: {thermometer: {s_1k: 1000, s_5k: 5000}}
  burden: {formula: age / pay}
"""


def underlined(diagnostic):
    origin = diagnostic.origin
    return origin.source[origin.column - 1 :][: origin.length]


def assert_checked(policy):
    """Everything that later layers take for granted."""
    assert len(set(policy.columns)) == len(policy.columns)
    for feature in policy.features:
        if feature.formula is not None:
            _assert_typed(policy, feature.formula, feature.kind is Kind.BOOLEAN)
            assert not any(name.old for name in ex.names_in(feature.formula))
        elif feature.has_domain:
            assert len(feature.multiples) > 0
        elif feature.change is Change.DERIVED:
            assert feature.is_number and feature.step
        else:
            assert feature.change is Change.NEVER
        assert len(set(feature.values)) == len(feature.values)
    for rule in policy.rules:
        _assert_typed(policy, rule.condition, True)
        for each in rule.assignments if isinstance(rule, Set) else ():
            target = policy.feature(each.feature)
            assert target.formula is None
            if target.kind in (Kind.NUMBER, Kind.BOOLEAN):
                _assert_typed(policy, each.value, target.kind is Kind.BOOLEAN)
            elif isinstance(each.value, ex.Text):
                assert each.value.value in target.values
            else:
                _categorical(policy, each.value)
            assert all(ex.Name(each.feature) not in ex.names_in(e) for e in rule.expressions)


def _categorical(policy, node):
    assert isinstance(node, ex.Name)
    feature = policy.feature(node.name)
    assert feature.kind in (Kind.CATEGORY, Kind.ORDINAL)
    return feature


def _assert_typed(policy, node, is_condition):
    match node:
        case ex.Name(name):
            kind = policy.feature(name).kind
            assert kind is Kind.BOOLEAN or (kind is Kind.NUMBER and not is_condition)
        case ex.In(operand, values):
            assert list(values) == [v for v in _categorical(policy, operand).values if v in values]
        case ex.Same(left, right):
            _categorical(policy, left), _categorical(policy, right)
        case ex.Rank(operand):
            assert _categorical(policy, operand).is_ordered and not is_condition
        case ex.Changed(operand):
            assert policy.feature(operand.name) and not operand.old
        case ex.Missing(ex.Name()) | ex.Listed():
            assert all(policy.feature(each.name) for each in ex.children(node))
        case _:
            of_conditions = ex.Not | ex.And | ex.Or | ex.Implies | ex.Iff | ex.Count
            numeric = ex.Number | ex.Arithmetic | ex.Call | ex.Count
            assert isinstance(node, of_conditions | numeric | ex.Truth | ex.Compare | ex.Missing)
            assert not (is_condition and isinstance(node, numeric))
            for child in ex.children(node):
                _assert_typed(policy, child, isinstance(node, of_conditions))
