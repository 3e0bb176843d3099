# The actions that Kothari et al. allow on German Credit in "Prediction without
# Preclusion" (ICLR 2024), restated. ../README.md says where to get the data.
others: never

features:
  Age:                        {type: number, step: 1, change: derived, unit: years}
  YearsAtResidence:           {min: 0, max: 7, change: increase, max_increase: 2}
  YearsEmployed_geq_1:        {type: boolean, change: increase}
  HasGuarantor:               {type: boolean, change: increase}
  HistoryOfBankInstallments:  {type: boolean, change: increase}
  HistoryOfStoreInstallments: {type: boolean, change: increase}
  CheckingAcct:               {thermometer: [CheckingAcct_exists, CheckingAcct_geq_0], change: increase}
  SavingsAcct:                {thermometer: [SavingsAcct_exists, SavingsAcct_geq_100], change: increase}

rules:
  time-passes:
    set: {Age: old(Age) + delta(YearsAtResidence) + delta(YearsEmployed_geq_1)}
