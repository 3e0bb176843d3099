# The constraints that Schleich et al. put on the credit card data in their work on GeCo, restated.
# Give it the data with --data: see ../README.md.
others: any

features:
  isMale:                                {type: boolean, change: never}
  isMarried:                             {type: boolean, change: never}
  AgeGroup:                              {min: 1, max: 4, change: increase}
  EducationLevel:                        {min: 1, max: 4, change: increase}
  MonthsWithLowSpendingOverLast6Months:  {min: 0, max: 6}
  MonthsWithHighSpendingOverLast6Months: {min: 0, max: 6}
  TotalOverdueCounts:                    {type: number, change: increase}
  TotalMonthsOverdue:                    {type: number, change: increase}
  HasHistoryOfOverduePayments:           {type: boolean, change: increase}

rules:
  studying-takes-time:
    if: delta(EducationLevel) > 1 and old(AgeGroup) < 2
    then: AgeGroup == 2
  more-low-months-mean-fewer-high:
    if: delta(MonthsWithLowSpendingOverLast6Months) > 0
    then: delta(MonthsWithHighSpendingOverLast6Months) < 0
  # The authors wanted this converse too, but GeCo takes no cycle of rules. ifonly does.
  # more-high-months-mean-fewer-low:
  #   if: delta(MonthsWithHighSpendingOverLast6Months) > 0
  #   then: delta(MonthsWithLowSpendingOverLast6Months) < 0
