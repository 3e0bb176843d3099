# The constraints that Schleich et al. put on Adult in their work on GeCo, restated.
# Give it the data with --data: see ../README.md.
missing: ["?"]
others: any

features:
  age:            {min: 17, max: 90, change: increase, unit: years}
  education:
    order:
      [Preschool, 1st-4th, 5th-6th, 7th-8th, 9th, 10th, 11th, 12th, HS-grad, Some-college,
       Assoc-voc, Assoc-acdm, Bachelors, Masters, Prof-school, Doctorate]
    change: increase
  education_num:  {type: number, step: 1, change: derived}
  marital_status: {change: never}
  relationship:   {change: never}
  sex:            {change: never}
  native_country: {change: never}

rules:
  education-columns-agree:
    set: {education_num: rank(education) + 1}
  studying-takes-four-years:
    if: education > old(education)
    then: delta(age) >= 4
