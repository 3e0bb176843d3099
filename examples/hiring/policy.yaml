# A moving company's applicants, after example 4 of Bertossi (2020).
id: applicant

features:
  fit:    {type: boolean, label: fit to lift}
  gender: {values: [F, M], change: never}
  weight: {min: 80, max: 300, unit: pounds}
  age:    {min: 18, max: 100, change: increase, unit: years}

rules:
  seniors-cannot-lift: age > 80 => not fit
  strong-men-qualify:
    if: gender == "M" and weight > 100 and age < 70
    set: {fit: true}
