# Written for ifonly 0.1, with every kind of feature and rule. The data is synthetic.
data: rows.csv
id: application
others: never
missing: ["?"]

features:
  age: {min: 18, max: 100, change: derived, unit: years}
  education: {order: [school, bachelor, master], change: increase, max_increase: 1, cost: 3}
  debt: {min: 0, max: 5000, step: 100, max_decrease: 2000, scale: 10000, label: other debt}
  pay: {min: 1000, max: 9000, step: 500, change: never, missing: [-9], reason: R7}
  burden: {formula: debt / pay, step: 0.01}
  guarantor: {type: boolean, fill: true, term: hasGuarantor}
  region: {values: [north, south], change: never, override: true}
  housing: {one_hot: {housing_own: own, housing_rent: rent}, baseline: family}
  savings: {thermometer: {savings_1k: 1000, savings_5k: 5000}, change: increase}

concepts:
  stretched: burden > 0.4

rules:
  adults-only: {always: age >= 18, existing: allow}
  no-buying-when-stretched:
    never: changed(housing) and housing == "own" and stretched
    because: Lending manual
  guarantors-need-savings: {if: guarantor, then: savings >= 1000}
  time-passes:
    set: {age: old(age) + 2 * delta(education)}
  seen-before: {observed: [region, housing]}
  saving-is-slow: {avoid: changed(savings), weight: 2}
  no-degrees-at-seventy: old(age) ≥ 70 ⇒ ¬changed(education)

tests:
  a-degree-takes-two-years:
    from: {age: 30, education: school}
    set: {education: bachelor}
    consequences: {age: 32}
