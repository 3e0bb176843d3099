# The causal rules that Dasgupta et al. give for Adult in their work on CoGS, restated.
# ../README.md says where to get the data.
features:
  marital_status:
    values:
      [Married-civ-spouse, Married-AF-spouse, Married-spouse-absent, Never-married, Divorced,
       Separated, Widowed]
  relationship:  {values: [Husband, Wife, Own-child, Other-relative, Not-in-family, Unmarried]}
  sex:           {values: [Female, Male]}
  age:           {min: 17, max: 90, unit: years}
  education_num: {min: 1, max: 16}
  capital_gain:  {min: 0, max: 99999}

rules:
  spouses-are-married: marital_status == "Married-civ-spouse" <=> relationship in ["Husband", "Wife"]
  never-married-are-young: marital_status == "Never-married" => age <= 29
  husbands: relationship == "Husband" => sex == "Male" and age > 27
  wives: relationship == "Wife" => sex == "Female"
