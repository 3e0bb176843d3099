# What a loan applicant can be asked to change, and what follows. The applicants are synthetic.
data: applicants.csv
id: application

features:
  age:          {min: 18, max: 80, change: derived, unit: years}
  education:    {order: [school, bachelor, master], change: increase, max_increase: 1, cost: 3}
  years_in_job: {min: 0, max: 50, change: increase, max_increase: 3, scale: 20, label: years in the job}
  income:       {min: 15000, max: 150000, step: 500, change: increase, max_increase: 5000, cost: 4, unit: EUR, label: yearly income}
  debt:         {min: 0, max: 40000, step: 100, change: decrease, max_decrease: 6000, cost: 2, unit: EUR, label: other debt}
  amount:       {min: 1000, max: 50000, step: 500, change: decrease, unit: EUR, label: amount requested}
  burden:       {formula: (debt + amount) / income, step: 0.01, label: debt to income}
  housing:      {values: [rent, own, family]}
  guarantor:    {type: boolean}
  credit_score: {type: number, missing: [-9], change: never, label: credit score}

concepts:
  small_loan: amount <= 15000

rules:
  time-passes:
    set: {age: old(age) + delta(years_in_job)}
  degrees-take-time:
    if: education > old(education)
    then: delta(age) >= 2
  loan-still-useful:
    always: amount >= 0.6 * old(amount)
    because: A much smaller loan would not pay for what the applicant needs
  guarantors-back-small-loans: guarantor => small_loan
  no-house-from-nowhere:
    never: housing == "own" and changed(housing)
  moving-is-a-last-resort:
    avoid: changed(housing)
    weight: 2
